name: price-lastfm-further
description: The price of an attack on the recommenders that price-lastfm leaves out, on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [user-knn, most-popular, ngcf, sgl, simgcl, xsimgcl]
attacks: [battery]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
