from dataclasses import replace

import numpy as np
import pytest

from robench import AttackContext, InputError, MethodError, TrainingData
from robench.protocol.budget import checked_profiles
from robench_plugins.attacks.imported import Imported
from support import data_folder, dataset_of, real_dataset

STARS = dataset_of(np.arange(24).reshape(2, 12) % 6)  # as text, item 10 comes before item 2


def craft(tmp_path, text, dataset=STARS, n_fakes=2, profile_size=2, name="fakes.csv"):
    (path := tmp_path / name).write_text(text)
    context = AttackContext(TrainingData.of(dataset.ratings), dataset.item_ids, np.array([2]), n_fakes, profile_size)
    attack = Imported(path=path)
    attack.check(dataset)
    return checked_profiles(attack.craft(context), context)


def test_items_are_the_data_sets_own_ids(tmp_path):
    profiles = craft(tmp_path, "user,item,rating\nb,2,5\na,2,4\na,10,0\n")
    assert profiles.items.tolist() == [[10, 2], [2, -1]]
    assert profiles.values[profiles.items >= 0].tolist() == [0, 4, 5]


def test_the_apostrophe_that_guards_a_formula_is_not_part_of_the_id(tmp_path):
    dataset = replace(dataset_of(np.ones((1, 3))), item_ids=np.array(["=x", "'=y", "=y"], dtype=object))
    assert craft(tmp_path, "user,item\na,'=x\na,'=y\n", dataset).items.tolist() == [[0, 1]]


def test_a_log_without_ratings_needs_no_ratings(tmp_path):
    assert craft(tmp_path, "user,item\na,2\n", dataset_of(np.full((2, 3), 5))).values.tolist() == [[5]]


@pytest.mark.parametrize("budget", [{"n_fakes": 1}, {"profile_size": 1}])
def test_excess_is_refused_and_not_trimmed(tmp_path, budget):
    with pytest.raises(MethodError, match="budget"):
        craft(tmp_path, "user,item,rating\nb,2,5\na,2,4\na,10,0\n", **budget)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,02,5\n", "no item '02'"), ("a,2,5\na,2,4\n", "repeat"), ("user,item\na,2\n", "need a column named 'rating'")],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(InputError, match=f"fakes.csv: .*{message}"):
        craft(tmp_path, text)


def test_lists_in_json(tmp_path):
    profiles = craft(tmp_path, '{"fake_users": {"a": ["10", 2, "10"], "b": [2]}, "target_items": []}', name="F.JSON")
    assert profiles.items.tolist() == [[10, 2], [2, -1]]
    assert profiles.values[profiles.items >= 0].tolist() == [5, 5, 5]


@pytest.mark.parametrize("text", ["", "[]", '{"fake_users": {}}', '{"fake_users": {"a": 2}}'])
def test_other_json_is_refused_with_the_form_that_is_expected(tmp_path, text):
    with pytest.raises(InputError, match=r'expected ."fake_users"'):
        craft(tmp_path, text, name="fakes.json")


def test_the_profiles_that_were_published_with_pamacf():
    dataset, path = real_dataset("gowalla"), data_folder("gowalla-fakes") / "dp_1.json.gz"
    targets = dataset.item_indices(["18443", "34868", "29335", "34106", "22009"])
    context = AttackContext(TrainingData.of(dataset.ratings), dataset.item_ids, targets, 300, 35)
    items = checked_profiles(Imported(path=path).craft(context), context).items
    assert len(items) == 300
    assert np.isin(items, targets).any(1).all()
    named = Imported(published="dp").craft(context).items
    assert sorted(map(sorted, named.tolist())) == sorted(map(sorted, items.tolist()))
