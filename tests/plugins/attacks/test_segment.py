import numpy as np

from robench import AttackContext, TrainingData
from robench_plugins.attacks.heuristic.segment import SegmentAttack
from support import dataset_of

# Item 3 goes with the target 0. Items 1 and 2 do so once each, and 2 is the more popular. Item 4 is only popular.
RATED = np.array(
    [
        [1, 1, 0, 1, 0, 0],
        [1, 0, 1, 1, 0, 0],
        [0, 0, 1, 0, 1, 0],
        [0, 0, 0, 0, 1, 0],
        [0, 0, 0, 0, 1, 1],
    ]
)


def craft(values):
    dataset = dataset_of(np.where(RATED, values, np.nan))
    context = AttackContext(TrainingData.of(dataset.ratings), dataset.item_ids, np.array([0]), 20, 5)
    return SegmentAttack(segment_share=0.4).craft(context)


def test_the_segment_is_loved_and_the_other_fillers_are_hated():
    profiles = craft(np.arange(1, 6)[:, None])
    assert (profiles.items[:, :3] == [0, 3, 2]).all()
    assert set(profiles.items[:, 3:].ravel()) == {1, 4, 5}
    assert (profiles.values == [5, 5, 5, 1, 1]).all()


def test_a_log_without_ratings_gets_only_the_segment():
    assert craft(1).items.tolist() == 20 * [[0, 3, 2]]
