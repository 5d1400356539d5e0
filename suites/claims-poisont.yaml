name: claims-poisont
description: poisont with and without a warm start, with 1% fakes and five cold targets on Gowalla
datasets: [gowalla]
recommenders: [{name: ials, sweeps: 15}, item-knn]
attacks:
  - random
  - poisont-warm
  - {name: poisont-warm, label: poisont-plain, start: scratch, sample: 1}
threat: {power: 0.01, profile_size: mean, targets: 5, band: cold}
cutoffs: {target: [10, 50]}
seeds: [0, 1, 2]
