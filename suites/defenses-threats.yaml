name: defenses-threats
description: bloc-filter with no labels, under a power, a profile size and a number of targets that it was not tuned on
datasets: [yelpchi, ml-100k]
recommenders: [mf]
attacks: [average, love-hate, rank-gradient]
defenses: [bloc-filter]
threat: {power: 0.025, profile_size: 50, targets: 3, tau: 0}
seeds: [0, 1, 2, 3, 4]
