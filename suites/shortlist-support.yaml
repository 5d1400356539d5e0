name: shortlist-support
description: The certified price under a shortlist, and under one of well-known items, for the targets of the main tables
datasets: [ml-100k, filmtrust]
recommenders: [mf, ease, lightgcn]
defenses: [shortlist, {name: shortlist, label: shortlist-support, size: 100, support: 125}]
certifiers: [neighbours]
threat: {targets: 1, target_sets: 4, band: cold}
price: {reach: 0.05, most: 0.3}
seeds: [0]
