name: price-ml-100k
description: The price of an attack on the quick recommenders, on MovieLens-100K
datasets: [ml-100k]
recommenders: [ease, item-knn, user-knn, ials, bpr, lightgcn, most-popular, mf, item-mean]
attacks: [battery]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
