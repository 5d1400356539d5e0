name: attacks
description: Every attack against matrix factorisation, with 0.3% and 1% fake users
datasets: [yelpchi, ml-100k]
recommenders: [mf]
attacks: [random, average, popular, love-hate, segment, poisont, trial, metac, revadv, aush, rank-gradient]
threat: {power: [0.003, 0.01]}
seeds: [0, 1, 2, 3, 4]
