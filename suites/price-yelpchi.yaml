name: price-yelpchi
description: The price of an attack on the models of ratings beside three ranking models, on YelpCHI
datasets: [yelpchi]
recommenders: [mf, graphrfi, item-mean, ease, item-knn, ials]
attacks: [battery]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
