name: battery-ml-100k
description: battery beside the published attacks on the ranking models, with one middling target on MovieLens-100K
datasets: [ml-100k]
recommenders: [ease, item-knn, ials, bpr, lightgcn, ncf, mult-vae]
attacks: [random, popular, segment, poisont, revadv, aush, clone, battery]
threat: {power: [0.03, 0.1], profile_size: 75, targets: 1, band: middling}
seeds: [0, 1]
