name: battery-gowalla
description: battery beside segment and the fake users that were published with PamaCF, on their targets
datasets: [gowalla]
recommenders: [bpr]
attacks: [segment, {name: imported, label: poisont-published, published: dp}, battery]
split: {by: published}
threat: {fake_users: 300, profile_size: 35, targets: ["18443", "34868", "29335", "34106", "22009"]}
cutoffs: {target: [50], accuracy: [20]}
seeds: [0]
