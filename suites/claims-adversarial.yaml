name: claims-adversarial
description: battery against bpr and lightgcn under adversarial training, with 10% fakes on MovieLens-100K
datasets: [ml-100k]
recommenders: [bpr, lightgcn]
attacks: [battery]
defenses: [adversarial-training, vat, pamacf]
threat: {power: 0.1, profile_size: mean, targets: 1, band: cold}
seeds: [0, 1, 2]
