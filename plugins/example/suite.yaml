name: example
datasets: [{name: synthetic, users: 500, items: 120}]
recommenders: [implicit-als, mf]
attacks: [popular, bury-rivals]
defenses: [drop-outliers]
certifiers: [{name: partition, fake_users: [0, 1, 2]}]
threat: {power: 0.03}
seeds: [0, 1]
