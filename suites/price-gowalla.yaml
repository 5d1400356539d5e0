name: price-gowalla
description: The price of an attack on three ranking models, on Gowalla
datasets: [gowalla]
recommenders: [ials, bpr, lightgcn]
attacks: [battery]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
