name: claims-poisont
description: poisont with and without a warm start, with 3% fakes and five targets on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [bpr, ials, item-knn]
attacks:
  - poisont-warm
  - {name: poisont-warm, label: poisont-plain, start: scratch, sample: 1}
threat: {power: 0.03, profile_size: mean, targets: 5}
cutoffs: {target: [10, 50]}
seeds: [0, 1, 2, 3]
