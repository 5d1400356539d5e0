import numpy as np
import pytest

from robench import InputError, Scale
from support import dataset_of, synthetic

nan = np.nan


def test_the_core_is_reached_by_repeated_dropping_and_keeps_the_ids():
    dataset = dataset_of([[nan, nan, 1, 1], [2, 3, 1, nan], [4, 5, nan, nan]]).core(2)
    assert (dataset.user_ids.tolist(), dataset.item_ids.tolist()) == (["1", "2"], ["0", "1"])
    assert dataset.ratings.matrix().toarray().tolist() == [[2, 3], [4, 5]]
    with pytest.raises(InputError, match="no rating is left"):
        dataset.core(3)


def test_rows_of_users_in_any_order():
    ratings, users = synthetic().ratings, [7, 3, 7, 199]
    assert ratings.rows_of(users).tolist() == [row for user in users for row in np.flatnonzero(ratings.users == user)]


def test_values_snap_to_the_nearest_level():
    assert Scale.of([0.5, 4, 1, 1]).snap([-3, 0.8, 2.4, 2.6, 99]).tolist() == [0.5, 1, 1, 4, 4]


def test_continuous_ratings_get_evenly_spaced_levels():
    assert Scale.of(np.linspace(-10, 10, 999)).levels == tuple(range(-10, 11))
