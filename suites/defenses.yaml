name: defenses
description: The defenses against every attack on matrix factorisation, ranked by their worst case
datasets: [yelpchi, ml-100k]
recommenders: [mf]
attacks:
  [random, average, popular, love-hate, segment, poisont, trial, metac, revadv, aush, rank-gradient,
   {name: rank-gradient, label: rank-gradient-stealthy, evade: bloc-filter}]
# bloc-filter, pca-filter, adversarial-training and vat read no labels, so tau is 0 for them in effect.
defenses: [remove-anomaly, adversarial-training, hard-label, pdr, pca-filter, fap, vat, bloc-filter]
threat: {power: 0.01, tau: 0.3}
seeds: [0, 1, 2, 3, 4]
