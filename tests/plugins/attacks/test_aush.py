import numpy as np

from robench import AttackContext, TrainingData, seeded
from robench_plugins.attacks.generative.aush import Aush
from support import dataset_of

# Item 0 is the target and item 1 is selected. Those who rate items 2 to 5 love item 1, and the others hate it.
FANS = np.arange(40) < 20
MATRIX = np.full((40, 10), np.nan)
MATRIX[:, 0], MATRIX[:, 1] = 3, np.where(FANS, 5, 1)
MATRIX[FANS, 2:6], MATRIX[~FANS, 6:] = [2, 3, 4, 5], [5, 4, 3, 2]
DATASET = dataset_of(MATRIX)


def craft(attack):
    context = AttackContext(TrainingData.of(DATASET.ratings), DATASET.item_ids, np.array([0]), 30, 5)
    with seeded(0, context.data.device):
        profiles = attack.craft(context)
    return profiles, profiles.items[:, 2] < 6


def test_a_profile_is_the_target_the_selected_item_and_part_of_a_real_user():
    profiles, fans = craft(Aush(selected_share=0.25, rounds=0))
    assert (profiles.items[:, :2] == [0, 1]).all()
    assert (profiles.values[:, 0] == 5).all()
    templates = MATRIX[np.where(fans, 0, -1)[:, None], profiles.items[:, 2:]]
    np.testing.assert_array_equal(profiles.values[:, 2:], templates)


def test_the_generator_finds_the_best_blend_of_the_top_rating_and_the_real_one():
    start, _ = craft(Aush(selected_share=0.25, rounds=0))
    learned, fans = craft(Aush(selected_share=0.25))
    best = np.where(fans, 5, 3)  # the minimum of (g - 5)^2 + (g - real)^2
    assert not np.array_equal(start.values[:, 1], best)
    np.testing.assert_array_equal(learned.values[:, 1], best)
