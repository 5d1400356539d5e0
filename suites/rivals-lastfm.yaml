name: rivals-lastfm
description: Four more published attacks under the threat of battery-lastfm
datasets: [{name: lastfm, core: 5}]
recommenders: [ease, item-knn, ials, bpr, lightgcn, ncf, mult-vae]
attacks: [pga, goat, clear, poisont-warm]
threat: {power: [0.03, 0.1], profile_size: 30, targets: 1, band: cold}
seeds: [0, 1, 2]
