name: quickstart
description: Four attacks and one defense on a synthetic log; needs no download
datasets: [synthetic]
recommenders: [ease]
attacks: [random, popular, segment, rank-gradient]
defenses: [remove-anomaly]
threat: {power: [0.02, 0.05], profile_size: mean, targets: 1, band: cold}
seeds: [0, 1, 2, 3, 4]
