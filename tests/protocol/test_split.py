import numpy as np
import pytest

from robench import InputError, Split, Threat
from robench.reading import ReadOptions, read_ratings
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


def pairs(dataset, ratings):
    return [f"{dataset.user_ids[u]}{dataset.item_ids[i]}" for u, i in zip(ratings.users, ratings.items, strict=True)]


def test_held_out_files_may_hold_rows_that_the_data_file_lacks(tmp_path):
    files = {"train": "a,x,1\na,y,2\nb,x,3\nb,y,3", "valid": "a,z,4", "test": "b,y,3\nb,w,5\nc,x,1\na,w,2"}
    for name, rows in files.items():
        (tmp_path / name).write_text(f"buyer,item,rating\n{rows}\n")
    dataset = read_ratings(tmp_path / "train", ReadOptions(columns={"user": "buyer"}))
    split = Split(validation_file=tmp_path / "valid", test_file=tmp_path / "test")
    joined = split.with_files(dataset)
    train, validation, test = split.apply(dataset, 0)
    assert [pairs(joined, part) for part in (train, validation)] == [["ax", "ay", "bx"], ["az"]]
    assert dict(zip(pairs(joined, test), test.values, strict=True)) == {"aw": 2, "by": 3, "bw": 5, "cx": 1}
    with pytest.raises(InputError, match="are in the validation file too"):
        Split(validation_file=tmp_path / "test", test_file=tmp_path / "test").apply(dataset, 0)
    (tmp_path / "swapped").write_text("x,a,1\ny,b,2\n")
    with pytest.raises(InputError, match="most of its users, such as 'x', are not in the log"):
        Split(test_file=tmp_path / "swapped").apply(dataset, 0)


@pytest.mark.parametrize("seed", range(2))
def test_a_split_by_time_holds_out_each_users_latest_share(seed):
    dataset = synthetic(fraudsters=0, seed=seed)
    train, validation, test = Split(by="time").apply(dataset, seed)
    assert np.array_equal(test.user_counts, np.rint(0.2 * dataset.ratings.user_counts))
    for earlier, later in (train, validation), (validation, test), (train, test):
        last = np.zeros(200)
        np.maximum.at(last, earlier.users, earlier.times)
        assert (later.times >= last[later.users]).all()


def test_leave_one_out_follows_the_order_of_lists_and_leaves_a_training_item(tmp_path):
    (path := tmp_path / "lists.txt").write_text("a 9 3 7 1\nb 3 9\nc 7\n")
    dataset = read_ratings(path, ReadOptions(layout="lists"))
    parts = Split(by="last").apply(dataset, 0)
    assert [pairs(dataset, part) for part in parts] == [["a3", "a9", "b3", "c7"], ["a7"], ["a1", "b9"]]
    assert len(Split(by="last", validation=0).apply(dataset, 0).train) == 5


@pytest.mark.parametrize(("by", "message"), [("time", "needs times"), ("published", "has no published split")])
def test_a_split_that_the_log_cannot_give_is_refused(by, message):
    with pytest.raises(InputError, match=message):
        Split(by=by).apply(dataset_of(np.ones((9, 9))), 0)


@pytest.mark.parametrize("validation", [0.1, 0])
def test_tuning_sees_no_test_rating_and_stops_on_none_that_it_measures(validation):
    split = Split(validation=validation)
    train, stopping, measured = (part.pair_keys() for part in split.for_tuning(synthetic(), 0))
    known = np.concatenate([train, stopping, measured])
    assert len(measured) and len(set(known)) == len(known)
    assert bool(len(stopping)) == bool(validation)
    assert not np.isin(known, split.apply(synthetic(), 0).test.pair_keys()).any()


def test_sets_of_targets_are_disjoint_and_lie_in_any_slice_of_the_catalogue():
    dataset = synthetic()
    threat = Threat(targets=4, target_sets=3, band={"from": 0.8, "to": 1})
    sets = [threat.choose_targets(dataset, dataset.ratings, 0, at) for at in range(3)]
    assert sorted(np.concatenate(sets)) == sorted(np.argsort(-dataset.ratings.item_counts, kind="stable")[48:])
    assert np.array_equal(sets[0], Threat(targets=4, band={"from": 0.8}).choose_targets(dataset, dataset.ratings, 0))


def test_the_mean_profile_size_is_that_of_the_training_data_and_at_least_15():
    sizes = [Threat(profile_size="mean").n_ratings(dataset_of(np.ones((3, count))).ratings) for count in (4, 40)]
    assert sizes == [15, 40]
