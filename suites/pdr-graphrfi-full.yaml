name: pdr-graphrfi-full
description: Figure 4 of Lai et al., four defenses of GraphRfi on YelpCHI, at all five powers
datasets: [yelpchi]
recommenders: [graphrfi]
attacks: [metac]
defenses: [remove-anomaly, adversarial-training, hard-label, pdr]
threat:
  power: [0.003, 0.005, 0.007, 0.01, 0.02]
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
