name: pdr-scores
description: Figure 5 of Lai et al., the anomaly scores of four types of user during training
datasets: [yelpchi]
recommenders: [mf, graphrfi]
attacks: [metac]
defenses: [hard-label, pdr]
threat:
  power: 0.01
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
