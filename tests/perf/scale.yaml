description: The same cells on 1 and on 10 million ratings
datasets:
  - {name: synthetic, users: 10000, items: 2000, ratings: 1000000, label: 1m}
  - {name: synthetic, users: 100000, items: 20000, ratings: 10000000, label: 10m}
recommenders: [mf]
attacks: [random, metac]
defenses: [pdr]
seeds: [0]
