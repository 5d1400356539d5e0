name: pdr-tau
description: Figure 6 of Lai et al., PDR and Remove Anomaly as more of the fake users are labelled
datasets: [yelpchi]
recommenders: [mf, graphrfi]
attacks: [metac]
defenses: [remove-anomaly, pdr]
threat:
  power: 0.01
  profile_size: 15
  targets: 5
  tau: [0, 0.3, 0.9]
seeds: [0, 1, 2, 3, 4]
