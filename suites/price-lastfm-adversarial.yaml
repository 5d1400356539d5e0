name: price-lastfm-adversarial
description: The price of an attack on bpr and lightgcn under adversarial training, on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [bpr, lightgcn]
attacks: [battery]
defenses: [adversarial-training, vat, pamacf]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
