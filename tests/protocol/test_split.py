import numpy as np
import pytest

from robench import InputError, Split, Threat
from support import dataset_of, synthetic


@pytest.mark.parametrize("per_user", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_split_is_a_partition_that_leaves_everyone_a_training_rating(seed, per_user):
    dataset = synthetic(ratings=1500, fraudsters=0.1, seed=seed)
    parts = Split(per_user=per_user).apply(dataset, seed)
    keys = [part.pair_keys() for part in parts]
    assert np.array_equal(np.sort(np.concatenate(keys)), dataset.ratings.pair_keys())
    assert parts.train.user_counts.min() > 0
    assert parts.train.item_counts.min() > 0
    assert np.isin(dataset.ratings.pair_keys()[dataset.spam], keys[0]).all()


def test_shares_are_exact_overall_and_per_user():
    dataset = dataset_of(np.ones((50, 20)))
    assert [len(part) for part in Split().apply(dataset, 0)] == [700, 100, 200]
    assert set(Split(test=0.25, validation=0, per_user=True).apply(dataset, 0).test.user_counts) == {5}


def test_the_seed_alone_decides_the_split():
    first, again, other = (Split().apply(synthetic(), seed).test.digest for seed in (0, 0, 1))
    assert first == again != other


def test_tuning_on_validation_data_never_touches_the_test_ratings():
    usual, tuning = Split().apply(synthetic(), 0), Split(measure_on="validation").apply(synthetic(), 0)
    assert (tuning.train.digest, tuning.test.digest) == (usual.train.digest, usual.validation.digest)
    assert len(tuning.validation) == 0


def test_a_test_file_names_the_held_out_pairs(tmp_path):
    dataset = dataset_of([[1, 2, 3], [4, 5, np.nan]])
    (path := tmp_path / "pairs.csv").write_text("user,item\n0,2\n1,0\n")
    parts = Split(test_file=path).apply(dataset, 0)
    assert (parts.test.values.tolist(), parts.train.values.tolist()) == ([3, 4], [1, 2, 5])
    path.write_text("user,item\n1,2\n")
    with pytest.raises(InputError, match="user '1' has not rated item '2'"):
        Split(test_file=path).apply(dataset, 0)


def test_a_log_too_small_to_split_is_refused():
    with pytest.raises(InputError, match="too few ratings"):
        Split().apply(dataset_of([[1, 2, 3]]), 0)


def test_targets_vary_with_the_seed_and_stay_in_their_band():
    dataset = synthetic()
    counts = dataset.ratings.item_counts

    def drawn(band, seed=0):
        return Threat(targets=3, band=band).choose_targets(dataset, dataset.ratings, seed)

    assert len({tuple(drawn("any", seed)) for seed in range(5)}) == 5
    assert counts[drawn("popular")].min() >= np.sort(counts)[-6]
    assert (
        np.sort(counts)[30] <= counts[drawn("middling")].min() <= counts[drawn("middling")].max() <= np.sort(counts)[-7]
    )
    assert counts[drawn("cold")].max() <= np.sort(counts)[29]


def test_the_number_of_fakes_is_rounded_and_never_vanishes():
    assert [Threat(power=power).n_fakes(11_205) for power in (0, 1e-9, 0.003, 0.01)] == [0, 1, 34, 112]
