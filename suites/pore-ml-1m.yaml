name: pore-ml-1m
description: PORE on MovieLens-1M at the sample sizes of Jia et al., with far fewer models than their 100,000
datasets: [{name: ml-1m, times: false}]  # copies in circulation differ in their times
recommenders:
  - item-knn
  - {name: bpr, label: bpr-paper, dim: 200, epochs: 15, learning_rate: 0.075, l2: 0.001, decay: false}
split: {test: 0.25, validation: 0, per_user: true}
threat: {band: popular}
certifiers:
  - {name: pore, label: pore-500-users, sample_users: 500, models: 1200, bounds: conditional, fake_users: [0, 1, 2, 5]}
  - {name: pore, label: pore-1000-users, sample_users: 1000, models: 500, bounds: conditional, fake_users: [0, 1, 2, 5]}
seeds: [0]
