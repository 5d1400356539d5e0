name: pdr-lambda
description: PDR with other weights on the detector's loss, and with the users' weights detached
datasets: [yelpchi]
recommenders: [mf]
attacks: [metac]
defenses:
  - {name: pdr, label_weight: [0.1, 1, 5, 20]}
  - {name: pdr, detach: true, label: pdr-detached}
threat:
  power: 0.01
  profile_size: 15
  targets: 5
  tau: 0.3
seeds: [0, 1, 2, 3, 4]
