name: baselines-ratings
description: Three learned attacks and two defenses of matrix factorisation, on MovieLens-100K
datasets: [ml-100k]
recommenders: [mf]
attacks: [random, pga, leg-up, goat]
defenses: [apt, truncated-loss]
threat: {power: 0.01, profile_size: mean, targets: 1, band: middling}
seeds: [0, 1, 2]
