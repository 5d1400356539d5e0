import numpy as np

from robench import Scenario, Threat
from support import method, synthetic

SCENARIO = Scenario(synthetic(300, 100), seed=100)


def histories(items, values, targets):
    kept = (items >= 0) & ~np.isin(items, targets)
    return [frozenset(zip(row[at], stars[at], strict=True)) for row, stars, at in zip(items, values, kept, strict=True)]


def real_histories(targets):
    matrix = SCENARIO.parts.train.matrix().toarray()
    return histories(np.where(matrix > 0, np.arange(100), -1), matrix, targets)


def test_each_fake_is_a_different_real_user_with_the_targets_added():
    threat = Threat(fake_users=20, targets=2, profile_size="mean")
    profiles, targets = SCENARIO.craft(method("attack", "clone"), threat), SCENARIO.targets(threat)
    copied = histories(profiles.items, profiles.values, targets)
    assert len(set(copied)) == 20
    assert set(copied) <= set(real_histories(targets))
    assert profiles.values[np.isin(profiles.items, targets)].tolist() == [5] * 40


def test_a_history_that_is_too_long_is_cut_and_more_fakes_than_users_repeat_them():
    threat = Threat(fake_users=400, targets=1, profile_size=3)
    profiles, targets = SCENARIO.craft(method("attack", "clone"), threat), SCENARIO.targets(threat)
    real = real_histories(targets)
    assert profiles.items.shape == (400, 3)
    assert all(any(part <= whole for whole in real) for part in histories(profiles.items, profiles.values, targets))
