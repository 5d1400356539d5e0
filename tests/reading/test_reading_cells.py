"""Columns, numbers, times and labels, and the options that settle them."""

from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from robench import InputError
from robench.reading import Columns, ReadOptions, read_pairs, read_ratings, read_votes


@pytest.fixture
def write(tmp_path):
    def write(text):
        (path := tmp_path / "log.csv").write_text(text, "utf-8")
        return path

    return write


@pytest.fixture
def read_column(write):
    def read_column(name, cells, separator="\t", **options):
        rows = [("user", "item", name), *((f"u{at}", "i", cell) for at, cell in enumerate(cells))]
        return read_ratings(write("\n".join(map(separator.join, rows))), ReadOptions(**options))

    return read_column


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["0", "10", "-2", "1e1", ".5", "1.125"], {}, [0, 10, -2, 10, 0.5, 1.125]),
        (["1,125", "3,5"], {}, [1.125, 3.5]),
        (["1,125", "1,200.5"], {}, [1125, 1200.5]),
        (["1.125", "1.200,5", "1\xa0200,5"], {}, [1125, 1200.5, 1200.5]),
        (["3,5", "4.5", "\N{MINUS SIGN}1"], {}, [3.5, 4.5, -1]),
        (["1,125"], {"decimal": ","}, [1.125]),
        (["1,125"], {"decimal": "."}, [1125]),
        (["1.125"], {"decimal": ","}, [1125]),
    ],
)
def test_numbers(read_column, cells, options, expected):
    assert read_column("rating", cells, **options).ratings.values.tolist() == expected


@pytest.mark.parametrize(("cell", "separator"), [("1,125", "\t"), ("1.125", ";")])
def test_an_unclear_mark_is_not_guessed(read_column, cell, separator):
    with pytest.raises(InputError, match=f"line 3: the mark in '{cell}'.*--decimal"):
        read_column("rating", ["2", cell], separator)


def test_a_late_half_star_is_not_rounded(write):
    dataset = read_ratings(write("".join(f"u{at},i,4\n" for at in range(60_000)) + "v,i,3.5\n"))
    assert dataset.ratings.scale.levels == (3.5, 4)


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        *((cell, {}) for cell in ["1710336600", "1710336600000", "1710336600000000000", "1,710,336,600"]),
        *((cell, {}) for cell in ["2024-03-13 13:30", "2024-03-13T13:30:00Z", "2024-03-13T15:30:00+02:00"]),
        *((cell, {}) for cell in ["13/03/2024 13:30", "3/13/24 1:30 PM", "13.03.2024 13:30:00", "2024/03/13 13:30"]),
        *((cell, {}) for cell in ["March 13, 2024 13:30", "13-Mar-24 13:30", "20240313133000", "45364.5625"]),
        ("13h30 2024 073", {"date_format": "%Hh%M %Y %j"}),
    ],
)
def test_times(read_column, cell, options):
    expected = datetime(2024, 3, 13, 13, 30, tzinfo=UTC).timestamp()
    assert read_column("time", [cell], **options).ratings.times.tolist() == [expected]


@pytest.mark.parametrize(
    ("cells", "options", "month"),
    [
        (["01/02/2024", "13/02/2024 10:00"], {}, 2),
        (["01/02/24", "02/13/2024"], {}, 1),
        (["01/02/2024"], {"day_first": True}, 2),
        (["01/02/2024", "2024-05-05"], {"day_first": False}, 1),
        (["01.02.2024", "31.01.2024"], {}, 2),
        (["20240201"], {}, 2),
    ],
)
def test_day_and_month(read_column, cells, options, month):
    time = datetime.fromtimestamp(read_column("date", cells, **options).ratings.times[0], UTC)
    assert (time.year, time.month, time.day) == (2024, month, 3 - month)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "line 3: the date '01/02/2024' .*--day-first"),
        (["13/01/2024", "01/13/2024"], "line 3: the time '01/13/2024'"),
        (["2024-01-01", "2024-02-30"], "line 3: the time '2024-02-30'"),
        (["13/01/2024", "infinity"], "line 3: the time 'infinity'"),
        (["1", "2", ""], "line 4: the time is missing.*time=none"),
    ],
)
def test_unclear_times_are_refused(read_column, cells, message):
    with pytest.raises(InputError, match=message):
        read_column("date", cells)


def test_an_empty_time_column_is_no_time_column(read_column):
    assert read_column("time", ["", ""]).ratings.times is None


@pytest.mark.parametrize(
    "text", ["a1,b1\na2,b1\n", "user,item,page\na1,b1,x\n", "a1 b1 2024-01-01\n", "1,2,1700000000\n"]
)
def test_a_log_without_ratings_has_one_level(write, text):
    assert read_ratings(write(text)).ratings.scale.levels == (1,)


def test_one_fake_row_marks_its_user_even_if_it_was_superseded(write):
    dataset = read_ratings(write("user,item,is_spam\na,x,yes\na,x,no\nb,x,\nc,x,0\nc,y,TRUE\n"))
    assert dataset.fraudsters.tolist() == [True, False, True]
    assert dataset.spam.tolist() == [False, False, False, True]


def test_other_labels_must_be_stated(read_column):
    with pytest.raises(InputError, match=r"line 3: the fraud label '-1'.*--fraud-value"):
        read_column("spam", ["1", "-1"])
    with pytest.raises(InputError, match="no fraud label is '2'"):
        read_column("spam", ["1", "-1"], fraud_value=2)
    dataset = read_column("label", ["1", "-1"], columns={"fraud": "label"}, fraud_value=-1)
    assert dataset.fraudsters.tolist() == [False, True]


@pytest.mark.parametrize(
    "columns",
    [
        "user=Wer,item=was,rating=4",
        "item,-,user,rating",
        ["item", "-", "user", "rating"],
        Columns(user=3, item=1, rating="Note"),
    ],
)
def test_stated_columns(write, columns):
    dataset = read_ratings(
        write("Was~x~Wer~Note\ni1~9~u1~4\n"), ReadOptions(columns=columns, separator="~", header=True)
    )
    assert (*dataset.user_ids, *dataset.item_ids, *dataset.ratings.values) == ("u1", "i1", 4)


def test_stated_names_reveal_the_header(write):
    options = ReadOptions(columns="user=wer,item=was,rating=none")
    assert read_ratings(write("Bericht\nwer,was,rating\nann,tea,n/a\n"), options).user_ids.tolist() == ["ann"]


def test_stated_layout(write):
    options = ReadOptions(skip=2, header=False, quotes=False, separator="tab")
    dataset = read_ratings(write('1\t2\t3\n\nuser\t"Heroes" album\t5\n'), options)
    assert (*dataset.user_ids, *dataset.item_ids) == ("user", '"Heroes" album')


@pytest.mark.parametrize(("quotes", "users"), [(True, ["u1"]), (False, ["u1", "u2"])])
def test_stray_quotes_are_read_as_stated(write, quotes, users):
    path = write('user,item,review\nu1,i1,"so good\nu2,i2,a 12"\n')
    assert read_ratings(path, ReadOptions(quotes=quotes)).user_ids.tolist() == users


def test_options_survive_being_saved():
    options = ReadOptions(columns="item,user", separator="tab")
    assert ReadOptions(**options.model_dump(mode="json")) == options


@pytest.mark.parametrize(
    "options",
    [{"columns": "usr=1"}, {"columns": "user,user"}, {"columns": "user=none"}, {"encoding": "hex"}, {"separator": '"'}],
)
def test_bad_options(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_pairs_keep_every_row_in_order(write):
    users, items = read_pairs(write("item,user,rating\n9,07,x\n1,7,x\n9,07,x\n"))
    assert (users.tolist(), items.tolist()) == (["07", "7", "07"], ["9", "1", "9"])


@pytest.mark.parametrize("header", ["user,item,votes\n", ""])
def test_votes(write, header):
    columns = read_votes(write(header + "b,x,100000000\na,x,0\n"))
    assert [column.tolist() for column in columns] == [["b", "a"], ["x", "x"], [100_000_000, 0]]


def test_a_header_alone_gives_no_pairs_and_no_votes(write):
    assert [len(column) for column in (*read_pairs(write("user,item")), *read_votes(write("user,item,votes\n")))] == [
        0
    ] * 5


@pytest.mark.parametrize(
    ("row", "message"), [("b,x,-1", "not a whole number"), ("b,x,1.5", "not a whole number"), ("a,x,2", "repeated")]
)
def test_bad_votes(write, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read_votes(write(f"user,item,votes\na,x,1\n{row}\nc,x,1\n"))
