name: price-ml-100k-neural
description: The price of an attack on two neural recommenders and a contrastive one, on MovieLens-100K
datasets: [ml-100k]
recommenders: [mult-vae, ncf, xsimgcl]
attacks: [battery]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
