name: pore-attacks
description: Real attacks on the voting ensemble, beside the certified ceiling on the targets' hit ratio
datasets: [ml-100k]
recommenders: [{name: item-knn, label: item-knn-no-decay, half_life: null}]
attacks: [random, popular, segment]
defenses: [{name: ensemble, label: ensemble-strong, sample_users: 16, base_top: 20, models: 30000}]
split: {test: 0.25, validation: 0, per_user: true}
# So few fake users cannot move a less popular target into any top 10.
threat: {fake_users: [1, 3, 5, 10], profile_size: 100, band: popular}
certifiers:
  - name: pore
    label: pore-strong
    sample_users: 16
    base_top: 20
    models: 1000000
    bounds: conditional
    fake_users: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
seeds: [0, 1, 2]
