name: detectors
description: Every detector under five attacks at both timings, on MovieLens-100K
datasets: [ml-100k]
detectors: [pca, fap, degree-sad, fraudar, behaviour, bloc]
attacks: [random, love-hate, segment, goat, clone]
threat: {power: 0.05, profile_size: mean, targets: 1, band: cold, timing: [spread, burst]}
seeds: [0, 1, 2]
