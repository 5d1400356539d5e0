name: setup-gradient-passing
description: The protocol of Wu et al., Gradient Passing, RecSys 2024, on our copy of Gowalla
# Their copy is smaller and has times. In ours the order of each user's list stands for time.
datasets: [{name: gowalla, core: 15}]
recommenders: [bpr, lightgcn, ials, ncf, mult-vae]
attacks: [random, popular, poisont]
split: {by: time, test: 0.2, validation: 0}
threat: {power: 0.01, profile_size: mean, targets: 5, target_sets: 5}
cutoffs: {target: [50], accuracy: [50]}
seeds: [0]
