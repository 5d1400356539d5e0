name: pdr-a0
description: Figure 7 of Lai et al., PDR under each AUC at which the labels start to be adjusted
datasets: [yelpchi]
recommenders: [mf, graphrfi]
attacks: [metac]
defenses:
  - {name: pdr, a0: [0.6, 0.7, 0.8, 0.9]}
threat:
  power: 0.01
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
