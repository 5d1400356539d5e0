name: metac-movies
description: Table III and Figure 3 of Lai et al., six attacks on Amazon Movies and TV
datasets: [amazon-movies]
recommenders:
  - mf
  - {name: mf, bias: false, dim: 128, ridge: 0, ridge_per_rating: 0, weight_decay: 1.0e-5, label: mf-paper}
  - {name: graphrfi, dim: 100, label: graphrfi-100}
attacks: [random, average, popular, poisont, trial, metac]
threat:
  power: [0.003, 0.005, 0.007, 0.01, 0.02]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
