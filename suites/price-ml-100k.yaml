name: price-ml-100k
description: The price of an attack between its two bounds, with and without a shortlist, on MovieLens-100K
datasets: [ml-100k]
recommenders: [mf, ease]
attacks: [battery]
defenses: [shortlist]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 3, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
