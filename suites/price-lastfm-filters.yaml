name: price-lastfm-filters
description: The price of an attack on bpr and lightgcn behind a filter or a shortlist, on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [bpr, lightgcn]
attacks: [battery]
defenses: [shortlist, bloc-filter, pca-filter, fap, remove-anomaly, {name: filter, label: filter-fraudar, detector: fraudar}]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
