name: defenses-battery
description: What three defenses of matrix factorisation are worth under battery, with profiles of ordinary length
datasets: [ml-100k, yelpchi]
recommenders: [mf]
attacks: [love-hate, clone, battery]
defenses: [bloc-filter, fap, pdr]
threat: {power: 0.01, profile_size: mean, targets: 1, band: cold}
seeds: [0, 1, 2]
