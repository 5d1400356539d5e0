name: claims-pamacf
description: pamacf on Gowalla, under the fake users that were published with it
datasets: [gowalla]
recommenders: [bpr]
attacks: [{name: imported, label: poisont-published, published: dp}]
defenses: [pamacf]
split: {by: published}
threat: {fake_users: 300, profile_size: 35, targets: ["18443", "34868", "29335", "34106", "22009"]}
cutoffs: {target: [50], accuracy: [20]}
seeds: [0, 1, 2]
