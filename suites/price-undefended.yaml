name: price-undefended
description: The price of an attack on four undefended models, on MovieLens-100K and FilmTrust
datasets: [ml-100k, filmtrust]
recommenders: [mf, ease, lightgcn, user-knn]
attacks: [battery]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 3, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
