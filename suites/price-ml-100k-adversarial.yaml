name: price-ml-100k-adversarial
description: The price of an attack on bpr and lightgcn under adversarial training, on MovieLens-100K
datasets: [ml-100k]
recommenders: [bpr, lightgcn]
attacks: [battery]
defenses: [adversarial-training, vat, pamacf]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
