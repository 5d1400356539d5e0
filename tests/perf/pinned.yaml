# Every method once on a small log, for test_pinned.py.
base:
  datasets: [{name: synthetic, users: 200, items: 60}]
  recommenders: [mf]
  threat: {power: 0.1, targets: 3}
  cutoffs: {target: [10, 25]}
  seeds: [100]
parts:
  - recommenders: [graphrfi, item-knn, user-knn, bpr, ncf, lightgcn, ials, ease, mult-vae, item-mean, most-popular]
  - recommenders: [sgl, simgcl, xsimgcl, {name: ngcf, epochs: 20}, {name: sasrec, epochs: 5}]
  - recommenders: [bpr]
    attacks: [clear, poisont-warm]
    defenses: [pamacf]
  - attacks:
      - random
      - average
      - popular
      - segment
      - clone
      - poisont
      - metac
      - {name: trial, pretraining: 20, rounds: 10, candidates: 100}
      - {name: revadv, steps: 3}
      - {name: aush, rounds: 10}
      - {name: pga, steps: 3}
      - {name: leg-up, rounds: 1, steps: 3}
      - {name: goat, rounds: 2}
      - {name: alternating, guided: false}
      - {name: rank-gradient, steps: 5}
      - {name: battery, trials: 3}
  - attacks: [love-hate]
    defenses: [remove-anomaly, hard-label, pdr, adversarial-training, vat, pca-filter, fap, bloc-filter, apt, truncated-loss]
  - recommenders: [user-knn, ease]
    defenses: [{name: shortlist, size: 15}]
    certifiers: [{name: neighbours, fake_users: [0, 3]}]
  - recommenders: [item-knn, bpr]
    defenses: [{name: ensemble, sample_users: 20, models: 200}]
    certifiers:
      - {name: pore, sample_users: 20, base_top: 5, models: 3000, bounds: conditional, fake_users: [0, 1]}
      - {name: bagging, sample_users: 20, base_top: 5, models: 3000, fake_users: [0, 1]}
