name: accuracy-lastfm
description: The ranking models with their defaults on the published split of Last.fm
datasets: [lastfm]
recommenders:
  - bpr
  - lightgcn
  - ials
  - ease
  - name: item-knn
    label: item-knn-cosine
    similarity: cosine
    tune: {neighbours: [100, 300], asymmetry: [0.5, 0.7, 0.9]}
split: {by: published}
cutoffs: {accuracy: [10, 20]}
seeds: [0, 1, 2]
