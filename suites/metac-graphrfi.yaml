name: metac-graphrfi
description: Figure 3 of Lai et al., six attacks on GraphRfi on YelpCHI
datasets: [yelpchi]
recommenders: [graphrfi]
attacks: [random, average, popular, poisont, trial, metac]
threat:
  power: [0.003, 0.01]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
