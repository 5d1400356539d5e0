name: shortlist
description: What a shortlist costs, and its ceiling for middling targets, on MovieLens-100K
datasets: [ml-100k]
recommenders: [ease, mf]
defenses: [shortlist]
certifiers: [{name: neighbours, fake_users: [0, 3, 9, 28]}]
split: {test: 0.25, validation: 0, per_user: true}
threat: {profile_size: 100, targets: 100, band: middling}
seeds: [0, 1, 2, 3, 4]
