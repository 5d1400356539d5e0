name: metac-amazon-spam
description: The attacks of Lai et al. on both forms of MF on Amazon reviews with labelled spammers
datasets: [amazon-spam]
recommenders:
  - mf
  - {name: mf, bias: false, dim: 128, ridge: 0, ridge_per_rating: 0, weight_decay: 1.0e-5, label: mf-paper}
attacks: [random, average, popular, poisont, trial, metac]
threat:
  power: 0.01
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0]
