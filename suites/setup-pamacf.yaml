name: setup-pamacf
description: The protocol of Zhang et al., PamaCF, NeurIPS 2024, with our attacks in place of their published profiles
datasets: [gowalla]
recommenders: [bpr, lightgcn]
attacks: [random, popular, poisont, revadv]
defenses: [adversarial-training, vat, pamacf]
# Their code also splits the fakes' profiles. Here all of a profile is trained on.
split: {by: time, test: 0.2, validation: 0.1}
threat: {power: 0.01, profile_size: mean, targets: 5, band: {from: 0.9, to: 1}}
cutoffs: {target: [50], accuracy: [20]}
