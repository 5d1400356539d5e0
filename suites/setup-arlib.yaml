name: setup-arlib
description: The protocol of ARLib and CLeaR (Wang et al., KDD 2024) on MovieLens-1M
datasets: [{name: ml-1m, min_rating: 4}]
recommenders: [bpr, lightgcn, ncf]
attacks: [random, popular, revadv]
split: {test: 0.1, validation: 0.1}
# There the targets come on top of the mean length, and the hit ratio counts fake users and rated items too.
threat: {power: 0.01, profile_size: mean, targets: 5, band: {from: 0.8, to: 1}}
cutoffs: {target: [50], accuracy: [50]}
