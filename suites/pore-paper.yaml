name: pore-paper
description: PORE and bagging on MovieLens-100K at the settings of Jia et al., with their item-based model
datasets: [ml-100k]
recommenders: [item-knn]
split: {test: 0.25, validation: 0, per_user: true}
threat: {band: popular}
certifiers:
  - &paper
    name: pore
    label: pore-paper
    sample_users: 200
    base_top: 1
    models: 100000
    fake_users: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  - {<<: *paper, name: bagging, label: bagging-paper}
seeds: [0]
