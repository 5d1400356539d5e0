name: price-undefended
description: The price of an attack on three undefended ranking models, on MovieLens-100K and FilmTrust
datasets: [ml-100k, filmtrust]
recommenders: [ease, lightgcn, user-knn]
attacks: [battery]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 3, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
