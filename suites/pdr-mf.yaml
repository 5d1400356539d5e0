name: pdr-mf
description: Table IV of Lai et al., four defenses of both forms of MF on YelpCHI
datasets: [yelpchi]
recommenders:
  - mf
  - {name: mf, bias: false, dim: 128, ridge: 0, ridge_per_rating: 0, weight_decay: 1.0e-5, label: mf-paper}
attacks: [poisont, metac]
defenses: [remove-anomaly, adversarial-training, hard-label, pdr]
threat:
  power: [0.003, 0.005, 0.007, 0.01, 0.02]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
