import gzip

import numpy as np
import pytest

from robench import InputError
from robench.reading import ReadOptions, as_dataset, read_ratings

LISTS = ReadOptions(layout="lists")


def histories(dataset):
    ratings = dataset.ratings
    rows = np.lexsort((ratings.order, ratings.users))
    return [(dataset.user_ids[ratings.users[row]], dataset.item_ids[ratings.items[row]]) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "1 30 007 5\n2 5\n3\n",
        "\ufeff1\t30\t007\t5 \r\n\r\n2\t5\r\n3",
        "1,30,007,5\n2,5,,\n,,,\n",
        "1; 30; 007; 5\n2; 5\n",
        "My export of 2024\n\nuser items\n1 30 007 5\n2 5\n",
        'user_id,items\n1,"[30, 007, 5]"\n2,"[5]"\n',
        "# 2 users\n1: 30 007 5\n2: 5\n",
        "1 30 007\n2 5\n1 5\n",
        "1 5 30 007 5\n2 5\n",
    ],
)
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_lists_as_people_save_them_give_the_same_histories(tmp_path, text, packed):
    (path := tmp_path / "log").write_bytes(packed(text.encode()))
    dataset = read_ratings(path, LISTS)
    assert histories(dataset) == [("1", "30"), ("1", "007"), ("1", "5"), ("2", "5")]
    assert dataset.ratings.scale.implicit


def test_a_stated_separator_keeps_spaces_within_ids(tmp_path):
    (path := tmp_path / "log").write_text("Ann Lee;The Wall;Kind of Blue\nBo;The Wall\n")
    dataset = read_ratings(path, ReadOptions(layout="lists", separator=";"))
    assert histories(dataset) == [("Ann Lee", "The Wall"), ("Ann Lee", "Kind of Blue"), ("Bo", "The Wall")]


def test_lists_that_are_read_as_a_table_get_a_message_with_the_flag(tmp_path):
    (path := tmp_path / "log").write_text("1 30 7 5\n2 5 6 7\n3 4\n4 1 2 3 4 5\n")
    with pytest.raises(InputError, match="--layout lists"):
        read_ratings(path)


def test_min_rating_drops_the_lower_ratings_and_whoever_has_no_other():
    columns = {"user": ["a", "a", "b", "c"], "item": ["x", "y", "z", "x"], "rating": [4, 3.5, 1, 5]}
    dataset = as_dataset(columns, ReadOptions(min_rating=4))
    assert (list(dataset.user_ids), list(dataset.item_ids)) == (["a", "c"], ["x"])
    assert (dataset.ratings.scale.levels, dataset.reading["below_min_rating"]) == ((4, 5), 2)
    with pytest.raises(InputError, match="the highest rating is 5"):
        as_dataset(columns, ReadOptions(min_rating=6))
