name: pore-strong
description: Stronger certificates on MovieLens-100K from small samples, long base lists and tighter statistics
datasets: [ml-100k]
# half_life, sample_users and base_top were chosen on the validation data of seeds 100 and 101.
recommenders: [{name: item-knn, label: item-knn-no-decay, half_life: null}]
split: {test: 0.25, validation: 0, per_user: true}
threat: {band: popular}
certifiers:
  - &strong
    name: pore
    label: pore-strong
    sample_users: 16
    base_top: 20
    models: 1000000
    bounds: conditional
    fake_users: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  - {<<: *strong, label: pore-strong-paper-bounds, bounds: paper}
seeds: [0, 1, 2]
