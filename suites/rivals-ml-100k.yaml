name: rivals-ml-100k
description: Five more published attacks under the threat of battery-ml-100k
datasets: [ml-100k]
recommenders: [ease, item-knn, ials, bpr, lightgcn, ncf, mult-vae]
attacks: [pga, leg-up, goat, clear, poisont-warm]
threat: {power: [0.03, 0.1], profile_size: 75, targets: 1, band: middling}
seeds: [0, 1]
