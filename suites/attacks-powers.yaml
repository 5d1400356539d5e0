name: attacks-powers
description: rank-gradient and the strongest other attacks on matrix factorisation, from 0.1% to 3% fake users
datasets: [yelpchi, ml-100k]
recommenders: [mf]
attacks: [random, love-hate, metac, rank-gradient]
threat: {power: [0.001, 0.003, 0.01, 0.03]}
seeds: [0, 1, 2, 3, 4]
