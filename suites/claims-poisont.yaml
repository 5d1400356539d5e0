name: claims-poisont
description: poisont with and without a warm start, with 1% fakes and five targets on the 15-core of Gowalla
datasets: [{name: gowalla, core: 15}]
recommenders: [{name: ials, sweeps: 15}, item-knn]
attacks:  # attack_weight and delta are the best for both forms on this log, under seed 100
  - random
  - {name: poisont-warm, attack_weight: 1, delta: 1}
  - {name: poisont-warm, label: poisont-plain, attack_weight: 1, delta: 1, start: scratch, sample: 1}
threat: {power: 0.01, profile_size: mean, targets: 5, band: any}
cutoffs: {target: [10, 50]}
seeds: [0, 1, 2]
