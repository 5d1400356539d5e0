name: goals-degrade
description: Attacks on the overall accuracy of matrix factorisation, with 5% fake users
datasets: [yelpchi, ml-100k]
recommenders: [mf]
attacks: [random, metac, rank-gradient]
threat: {goal: degrade, power: 0.05}
seeds: [0, 1, 2, 3, 4]
