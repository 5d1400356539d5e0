# The leaderboard's main tables follow this split, threat, price and seed. They never change: a new protocol gets a new
# number. `robench leaderboard submit` puts other methods into this suite.
name: standard-v1
description: The fixed protocol of the leaderboard's main tables, on the two recommenders that every defense is tried on
datasets: [{name: lastfm, core: 5}, ml-100k]
recommenders: [bpr, lightgcn]
attacks: [battery]
certifiers: [neighbours]
split: {by: random, test: 0.2, validation: 0.1}
threat: {targets: 1, target_sets: 4, band: cold, profile_size: mean, tau: 0.3, goal: promote, timing: spread}
price: {reach: 0.05, most: 0.3, top: 10}
seeds: [0]
