name: accuracy-gowalla-ease
description: EASE on the split of Gowalla that the LightGCN paper uses; it needs 8 GB
datasets: [gowalla]
recommenders: [ease]
split: {by: published, validation: 0}
cutoffs: {accuracy: [10, 20]}
seeds: [0]
