name: goals-demote
description: Attacks that push popular items out of the lists of matrix factorisation
datasets: [yelpchi, ml-100k]
recommenders: [mf]
attacks: [random, love-hate, metac, rank-gradient]
threat: {goal: demote, band: popular, power: 0.01}
seeds: [0, 1, 2, 3, 4]
