"""Every way to write one log gives the same data set."""

import csv
import gzip
import json
import random

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from robench import InputError
from robench.reading import ReadOptions, as_dataset, describe, read_ratings

NAMES = ["user", "item", "rating", "timestamp"]
ROWS = [
    ["7", "b2", "0", "1700000300"],
    ["007", "a1", "4.5", "1700000200"],
    ["7", "a1", "3", "1700000100"],
    ["007", "a1", "1", "1700000000"],
    ["é9", "b2", "2.5", "1700000400"],
]
EXPECTED = [
    ("007", "a1", 4.5, 1700000200),
    ("7", "a1", 3, 1700000100),
    ("7", "b2", 0, 1700000300),
    ("é9", "b2", 2.5, 1700000400),
]


def contents(dataset):
    ratings = dataset.ratings
    columns = [dataset.user_ids[ratings.users], dataset.item_ids[ratings.items], *ratings.columns()[2:]]
    return list(zip(*(column.tolist() for column in columns), strict=True))


def text(separator=",", names=NAMES, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in ([names] if names else []) + rows)


def json_lines():
    records = [{"stars": float(r), "user_id": u, "asin": i, "time": int(t), "x": [1]} for u, i, r, t in ROWS]
    return "\n\n".join(map(json.dumps, records))


FORMS = {
    "csv": text(),
    "no header": text(names=None),
    "tabs": text("\t", None),
    "pipes": text("|"),
    "decimal commas": text(";").replace(".", ","),
    "decimal commas, no header": text(";", None).replace(".", ","),
    "decimal commas between spaces": text(" ", None).replace(".", ","),
    "aligned": text("  \t ", end=" \n  "),
    "movielens": text("::", None),
    "recbole": text("\t", ["user_id:token", "item_id:token", "rating:float", "timestamp:float"]),
    "other names": text(names=["Customer ID", "movieId", "STARS", "created_at"]),
    "reversed columns": text(names=NAMES[::-1], rows=[row[::-1] for row in ROWS]),
    "reversed rows": text(rows=ROWS[::-1]),
    "pandas index": text(names=["", *NAMES], rows=[[str(at), *row] for at, row in enumerate(ROWS)]),
    "review texts": text(names=[*NAMES, "review"], rows=[[*row, '"so, ""so""\n\nreally; a|b"'] for row in ROWS]),
    "all quoted": text(names=[f'"{name}"' for name in NAMES], rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
    "spaces after commas": text(", "),
    "trailing separators": text(end=",\n"),
    "trailing separator in the header": text(names=[*NAMES, ""]),
    "trailing separators in the rows": text(rows=[[*row, ""] for row in ROWS]),
    "titles": "Ratings by user, item, and day\nExported:,2024-01-01,,\n\n" + text(),
    "title, no header": "Ratings export 2024\n" + text(names=None),
    "wide title, no header": "All the ratings of our shop\n" + text(" ", None),
    "comments, no header": "# user item ratings of 2024\n% 5 rows\n" + text(" ", None),
    "header as a comment": "# " + text(" ", NAMES[::-1], [row[::-1] for row in ROWS]),
    "excel's hint": "sep=;\n" + text(";"),
    "windows": "\ufeff" + text(end="\r\n"),
    "old mac": text(end="\r"),
    "mixed line ends": text().replace("\n", "\r\n", 2).rstrip(),
    "blank rows": text(end='\n\n,,,\n  \n"","","",""\n'),
    "json lines": json_lines(),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form):
    (path := tmp_path / "log").write_bytes(FORMS[form].encode())
    dataset = read_ratings(path)
    assert contents(dataset) == EXPECTED
    assert (dataset.reading["rows"], dataset.reading["duplicates"]) == (5, 1)


def test_gzip_is_known_by_content(tmp_path):
    (path := tmp_path / "log.csv").write_bytes(gzip.compress(text().encode()))
    assert contents(read_ratings(path)) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_stated(tmp_path, encoding):
    (path := tmp_path / "log.csv").write_text(text(), encoding)
    with pytest.raises(InputError, match=f"line {6 if encoding == 'cp1252' else 1}: .*--encoding"):
        read_ratings(path)
    assert contents(read_ratings(path, ReadOptions(encoding=encoding))) == EXPECTED


def frame():
    table = pd.DataFrame(ROWS, columns=NAMES).astype({"rating": float, "timestamp": int})
    return table.assign(timestamp=pd.to_datetime(table.timestamp, unit="s", utc=True).dt.tz_convert("Asia/Tokyo"))


def test_parquet_whose_name_looks_like_a_pattern(tmp_path):
    duckdb.from_df(frame()).write_parquet(str(tmp_path / "plain"))
    duckdb.from_df(frame().head(1)).write_parquet(str(tmp_path / "it's 1.parquet"))
    path = (tmp_path / "plain").rename(tmp_path / "it's [1]*.parquet")
    assert contents(read_ratings(path)) == EXPECTED


def test_data_frames():
    table = frame().astype({"item": "category"}).assign(month=pd.Period("2024-01")).set_axis([9, 3, 3, 1, 0])
    before = table.copy()
    assert contents(as_dataset(table)) == EXPECTED
    assert contents(as_dataset(pd.DataFrame(ROWS))) == EXPECTED
    assert contents(as_dataset(dict(zip(NAMES, zip(*ROWS, strict=True), strict=True)))) == EXPECTED
    pd.testing.assert_frame_equal(table, before)


def test_float_ids_are_whole_numbers_and_a_gap_is_refused():
    assert contents(as_dataset(pd.DataFrame({"user": [7.0], "item": [2]}))) == [("7", "2", 1)]
    with pytest.raises(InputError, match="position 1: the user id is missing"):
        as_dataset(pd.DataFrame({"user": [7, None], "item": [2, 3]}))


def test_a_sparse_matrix_keeps_zeros_and_does_not_sum_repeats():
    matrix = sparse.coo_array(([4, 0, 5, 2], ([2, 2, 2, 10], [1, 0, 1, 1])))
    assert contents(as_dataset(matrix)) == [("10", "1", 2), ("2", "0", 0), ("2", "1", 5)]


@pytest.mark.parametrize(
    "data", [np.ones((3, 3)), "log.csv", pd.DataFrame(), {"user": [1], "item": []}, sparse.csr_array((2, 2))]
)
def test_other_objects_are_refused(data):
    with pytest.raises(InputError, match=r"cannot read ratings|no ratings"):
        as_dataset(data)


@pytest.mark.parametrize("seed", range(6))
def test_random_logs_match_a_plain_dictionary(tmp_path, seed):
    rng = random.Random(seed)
    ids = [
        "0",
        "00",
        "NA",
        "null",
        "Z",
        "a",
        "a b",
        "a,b",
        'say "x"',
        "é",
        "\U0001f600",
        "\uffee",
        "'; DROP TABLE cells",
    ]
    rows = [[rng.choice(ids), rng.choice(ids), rng.randint(-4, 20) / 2, rng.randint(1, 4)] for _ in range(400)]
    with (path := tmp_path / "log").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=",;\t"[seed % 3]).writerows([NAMES, *rows])
    latest = {(user, item): (rating, time) for user, item, rating, time in sorted(rows, key=lambda row: row[3])}
    dataset = read_ratings(path)
    assert contents(dataset) == sorted((*pair, *value) for pair, value in latest.items())
    assert dataset.reading["duplicates"] == len(rows) - len(latest)


def test_the_description_tells_how_the_file_was_read(tmp_path):
    (path := tmp_path / "log").write_text("Shop\n\nnote;item;user;score\nx;a;1;0,1\n\ny;a;2;2\nz;a;2;0,9\n")
    assert describe(read_ratings(path)) == {
        **{"users": 2, "items": 1, "ratings": 2, "duplicates": 1, "rows": 3},
        **{"rating_min": 0.1, "rating_max": 0.9, "rating_mean": pytest.approx(0.5)},
        **{"format": "delimited text", "encoding": "utf-8", "separator": "semicolon", "header": True},
        **{"title_lines": 1, "blank_lines": 2, "ignored_columns": "note"},
        **{"user_column": "user", "item_column": "item", "rating_column": "score"},
        **{"time_column": "none", "fraud_column": "none"},
    }


def test_nothing_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (good := tmp_path / "good").write_text(text())
    (bad := tmp_path / "bad").write_text(text() + "1,2\n")
    read_ratings(good)
    with pytest.raises(InputError):
        read_ratings(bad)
    assert set(tmp_path.iterdir()) == {good, bad}
