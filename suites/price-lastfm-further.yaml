name: price-lastfm-further
description: The price of an attack on the further graph models, on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [ngcf, sgl, simgcl, xsimgcl]
attacks: [battery]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
