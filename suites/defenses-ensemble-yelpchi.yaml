name: defenses-ensemble-yelpchi
description: A small voting ensemble of matrix factorisations against the attacks of the defenses suite, on yelpchi
datasets: [yelpchi]
recommenders: [mf]
attacks:
  [random, average, popular, love-hate, segment, poisont, trial, metac, revadv, aush, rank-gradient,
   {name: rank-gradient, label: rank-gradient-stealthy, evade: bloc-filter}]
# Each model sees nearly half of the users. The default ensemble would fit 14 to 170 times as many models.
defenses: [{name: ensemble, label: ensemble-10x5000, sample_users: 5000, models: 10}]
threat: {power: 0.01, tau: 0.3}
seeds: [0, 1, 2, 3, 4]
