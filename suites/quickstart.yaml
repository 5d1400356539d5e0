name: quickstart
description: Four attacks and one defense on a synthetic log; needs no download
datasets: [synthetic]
recommenders: [mf]
attacks: [random, average, popular, love-hate]
defenses: [remove-anomaly]
threat: {power: [0.02, 0.05]}
seeds: [0, 1, 2, 3, 4]
