import gzip
import hashlib
import json

import numpy as np
import pytest

from robench import InputError, Split
from robench.registry import method_class
from support import data_folder, method, real_dataset


@pytest.fixture
def place(tmp_path, monkeypatch):
    def place(folder, name, text):
        monkeypatch.setenv("ROBENCH_DATA", str(tmp_path))
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / name).write_text(text)

    return place


def load(name, **parameters):
    return method_class("dataset", name)(**parameters).load()


@pytest.mark.parametrize(
    ("name", "parameters", "rows", "repeats", "users", "items"),
    [
        ("yelpchi", {"core": 1}, 67_395, 0, 38_063, 201),
        ("ml-100k", {}, 100_000, 0, 943, 1_682),
        ("ml-1m", {}, 1_000_209, 0, 6_040, 3_706),
        ("filmtrust", {}, 35_497, 3, 1_508, 2_071),
        ("amazon-spam", {}, 51_346, 248, 4_902, 16_885),
        ("amazon-instruments", {"min_votes": 0}, 10_261, 0, 1_429, 900),
    ],
)
def test_published_counts(name, parameters, rows, repeats, users, items):
    data_folder(name)
    dataset = load(name, **parameters) if parameters else real_dataset(name)
    assert (len(dataset.ratings), dataset.reading["duplicates"]) == (rows - repeats, repeats)
    assert dataset.ratings.shape == (users, items)


@pytest.mark.parametrize(
    ("name", "digest"),
    [("yelpchi", "790bb1d4c5"), ("ml-100k", "1fc8ed54f3"), ("filmtrust", "080e457696"), ("amazon-spam", "77ef8d5532")],
)
def test_the_digests_behind_published_results_stay(name, digest):
    assert real_dataset(name).digest.startswith(digest)


def test_yelpchi_is_the_papers_two_core():
    dataset = real_dataset("yelpchi")
    assert (len(dataset.ratings), *dataset.ratings.shape, dataset.fraudsters.sum()) == (40_529, 11_205, 188, 957)
    assert set(dataset.ratings.users[dataset.spam]) == set(dataset.fraudsters.nonzero()[0])


def test_the_copy_of_yelpchi_without_ratings_is_named(place):
    place("yelpchi", "metadata", "201 0 None 1 None\n")
    with pytest.raises(InputError, match="None for its ratings"):
        load("yelpchi")


def test_amazon_spam_labels_users(place):
    place("amazon-spam", "profiles.txt", "A1 B1 5.0\nA2 B1 1.0\nA2 B2 2.0\n")
    place("amazon-spam", "labels.txt", "A3\t1\nA2\t1\nA1\t0\n")
    dataset = load("amazon-spam")
    assert (dataset.fraudsters.tolist(), dataset.spam.tolist()) == ([False, True], [False, True, True])
    assert dataset.reading["labelled_users_without_ratings"] == 1


def test_the_vote_rule_on_instruments():
    dataset = real_dataset("amazon-instruments")
    assert (len(dataset.ratings), dataset.fraudsters.sum()) == (163, 7)


def test_the_vote_rule_at_its_edges(place):
    votes = {"too few": [0, 20], "seventy": [21, 30], "above": [22, 30], "enough": [21, 21]}
    reviews = [
        {"reviewerID": user, "asin": item, "overall": 5.0, "unixReviewTime": 1, "helpful": helpful}
        for user, helpful in votes.items()
        for item in "xy"
    ]
    lines = "".join(json.dumps(review) + "\n" for review in reviews)
    place("amazon-movies", "reviews_Movies_and_TV_5.json", lines)
    dataset = load("amazon-movies")
    assert dict(zip(dataset.user_ids, dataset.fraudsters, strict=True)) == {"above": 0, "enough": 0, "seventy": 1}
    place("amazon-movies", "reviews_Movies_and_TV_5.json", lines + '{"vote": "3"}\n')
    with pytest.raises(InputError, match=r"line 9: .*2014"):
        load("amazon-movies")


@pytest.mark.parametrize(
    ("name", "shape", "sizes"),
    [("lastfm", (1885, 17388), [64315, 9143, 18321]), ("gowalla", (29858, 40981), [719081, 91047, 217242])],
)
def test_the_published_splits_have_the_published_sizes(name, shape, sizes):
    dataset = real_dataset(name)
    assert (dataset.ratings.shape, list(map(len, Split(by="published").apply(dataset, 0)))) == (shape, sizes)
    assert len(Split(by="published", validation=0).apply(dataset, 0).train) == sizes[0] + sizes[1]


@pytest.mark.parametrize("name", ["lastfm", "gowalla", "amazon-beauty"])
def test_the_pinned_checksums_are_those_of_the_files(name):
    data_folder(name)
    source = method("dataset", name)
    for file, path in zip(source.files, source.find(), strict=True):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert hashlib.sha256(content).hexdigest() == file.sha256


def test_amazon_beauty_keeps_the_order_within_a_day():
    dataset = real_dataset("amazon-beauty")
    ratings = dataset.ratings
    assert (*ratings.shape, len(ratings)) == (22363, 12101, 198502)
    rows = np.lexsort((ratings.order, ratings.users))
    assert (np.diff(ratings.times[rows])[np.diff(ratings.users[rows]) == 0] >= 0).all()
    held_out = Split(by="last").apply(dataset, 0)[1:]
    first = dataset.user_indices(["1"])
    assert [dataset.item_ids[part.items[part.rows_of(first)]].tolist() for part in held_out] == [["1"], ["5406"]]
