name: defenses-ranking
description: The two adversarial trainings on the BPR-trained models that they were made for
datasets: [ml-100k]
recommenders: [bpr, lightgcn]
attacks: [random, segment, rank-gradient]
defenses: [adversarial-training, vat, {name: filter, label: filter-bloc, detector: bloc}]
detectors: [pca, fap, bloc]
threat: {power: 0.1, profile_size: mean, targets: 1, band: middling}
seeds: [0, 1, 2, 3, 4]
