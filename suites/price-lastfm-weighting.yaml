name: price-lastfm-weighting
description: The price of an attack on bpr and lightgcn under the defenses that weight examples, on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [bpr, lightgcn]
attacks: [battery]
defenses: [pdr, hard-label, truncated-loss]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
