name: price-ml-100k-further
description: The price of an attack on the slower graph models, on MovieLens-100K
datasets: [ml-100k]
recommenders: [sgl, simgcl, ngcf]
attacks: [battery]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
