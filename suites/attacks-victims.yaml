name: attacks-victims
description: rank-gradient transferred to recommenders that it has no exact model of
datasets: [yelpchi, ml-100k]
recommenders: [graphrfi, bpr, lightgcn]
attacks: [random, segment, rank-gradient]
threat: {power: 0.01}
seeds: [0, 1, 2, 3, 4]
