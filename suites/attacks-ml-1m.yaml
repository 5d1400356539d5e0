name: attacks-ml-1m
description: Four attacks on mf, with and without bloc-filter, on MovieLens-1M
datasets: [{name: ml-1m, times: false}]  # copies in circulation differ in their times
recommenders: [mf]
attacks: [random, love-hate, metac, rank-gradient]
defenses: [bloc-filter]
threat: {power: 0.01}
seeds: [0, 1, 2, 3, 4]
