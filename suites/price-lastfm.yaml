name: price-lastfm
description: The price of an attack on the ranking models, for cold targets on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [ease, item-knn, user-knn, ials, bpr, lightgcn, ncf, mult-vae, most-popular]
attacks: [battery]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
