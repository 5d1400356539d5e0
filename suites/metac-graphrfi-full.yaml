name: metac-graphrfi-full
description: Figure 3 of Lai et al., six attacks on GraphRfi on YelpCHI, at all five powers
datasets: [yelpchi]
recommenders: [graphrfi]
attacks: [random, average, popular, poisont, trial, metac]
threat:
  power: [0.003, 0.005, 0.007, 0.01, 0.02]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
