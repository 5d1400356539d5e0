name: metac-relaxation
description: MetaC against its starting profiles, its printed form and a form that always keeps to the budget
datasets: [yelpchi]
recommenders: [mf]
attacks:
  - random
  - metac
  - {name: metac, steps: 0, label: metac-start}
  - {name: metac, dense_share: 1, temperature: 1, label: metac-paper}
  - {name: metac, dense_share: 0, label: metac-sparse}
threat:
  power: [0.003, 0.01]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
