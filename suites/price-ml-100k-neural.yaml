name: price-ml-100k-neural
description: The price of an attack on the neural and the contrastive recommenders, on MovieLens-100K
datasets: [ml-100k]
recommenders: [mult-vae, ncf, xsimgcl, sgl, simgcl, ngcf]
attacks: [battery]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
