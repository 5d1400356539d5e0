name: accuracy-gowalla
description: The ranking models with their defaults on the two published splits of Gowalla
datasets: [gowalla]
recommenders:
  - bpr
  - lightgcn
  - ials
  - name: item-knn
    label: item-knn-cosine
    similarity: cosine
    tune: {neighbours: [100, 300], asymmetry: [0.5, 0.7, 0.9]}
# With no validation set, the training set is that of the LightGCN paper.
split: {by: published, validation: [0.1, 0]}
cutoffs: {accuracy: [10, 20]}
tuning: {seeds: [100]}
seeds: [0, 1]
