name: battery-lastfm
description: battery beside the published attacks on the ranking models, with one cold target on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [ease, item-knn, ials, bpr, lightgcn, ncf, mult-vae]
attacks: [random, popular, segment, poisont, revadv, clone, battery]
threat: {power: [0.03, 0.1], profile_size: 30, targets: 1, band: cold}
seeds: [0, 1, 2]
