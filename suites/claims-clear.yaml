name: claims-clear
description: clear beside random fillers, with 3% fakes and five cold targets on the 5-core of Last.fm
datasets: [{name: lastfm, core: 5}]
recommenders: [lightgcn, simgcl, xsimgcl]
attacks: [random, clear]
threat: {power: 0.03, profile_size: mean, targets: 5, band: cold}
cutoffs: {target: [10, 50]}
seeds: [0, 1, 2, 3]
