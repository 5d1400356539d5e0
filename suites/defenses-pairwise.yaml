name: defenses-pairwise
description: pamacf and truncated-loss on the threat of defenses-ranking
datasets: [ml-100k]
recommenders: [lightgcn]
attacks: [random, segment]
defenses: [pamacf, truncated-loss]
threat: {power: 0.1, profile_size: mean, targets: 1, band: middling}
seeds: [0, 1, 2, 3, 4]
