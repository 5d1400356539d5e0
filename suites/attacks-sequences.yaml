name: attacks-sequences
description: alternating beside its baseline on sasrec, with 25 targets on MovieLens-100K
datasets: [ml-100k]
recommenders: [{name: sasrec, epochs: 50}]
attacks: [alternating, {name: alternating, label: random-alternating, guided: false}]
split: {by: last}
threat: {power: 0.05, profile_size: 50, targets: 25}
seeds: [0, 1]
