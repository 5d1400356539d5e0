name: heuristics
description: The four heuristic attacks on mf at five powers, with and without Remove Anomaly, on YelpCHI
datasets: [yelpchi]
recommenders: [mf]
attacks: [random, average, popular, love-hate]
defenses: [remove-anomaly]
threat:
  power: [0.003, 0.005, 0.007, 0.01, 0.02]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
