name: accuracy-lastfm-graphs
description: The further graph models with their defaults on the published split of Last.fm
datasets: [lastfm]
recommenders: [ngcf, sgl, simgcl, xsimgcl]
split: {by: published}
cutoffs: {accuracy: [10, 20]}
seeds: [0, 1]
