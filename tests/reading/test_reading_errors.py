"""What is malformed or ambiguous is refused, with the file, the line and the fix."""

import gzip
import re
from types import SimpleNamespace

import pytest

from robench import InputError
from robench.reading import ReadOptions, read_pairs, read_ratings

START = 'Shop\n\nuser,item,rating,review\nu1,i1,5,"two\nlines"\n,,,\n'  # six lines
GOOD = "".join(f"u{at},i1,4,fine\n" for at in range(300))
RECORD = '{"user": "a", "item": "b", "rating": 1}\n'


def refusal(tmp_path, content, **options):
    (path := tmp_path / "log.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError) as error:
        read_ratings(path, ReadOptions(**options))
    assert str(error.value).startswith(str(path))
    return str(error.value)


@pytest.mark.parametrize("above", ["", GOOD], ids=["early", "late"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("u2,i2", "expected 4 cells, found 2"),
        ("u2,i2,3,5,good", "expected 4 cells, found 5.*Quote"),
        ('u2,i2,3,"never closed', "quoted cell.*--no-quotes"),
        ('"u2,i2,3,x\nu3",i2,3,x', "runs over several lines"),
        ('u2,i2,3,"so good\nu3,i3,4.5,a 12"', "looks like another row.*--no-quotes"),
        (" ,i2,3,x", "user id is missing"),
        ("u2,,3,x", "item id is missing"),
        ("u2,i2,,x", "rating is missing"),
        ("u2,i2,NaN,x", "'NaN' is not a number"),
        ("u2,i2,inf,x", "'inf' is not a number"),
        ("u2,i2,1_0,x", "'1_0' is not a number"),
        ("u2,i2,1e39,x", "is beyond"),
        ("user,item,rating,review", "header is repeated"),
        ("u2,i2,3,\0", "NUL"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, above, row, message):
    line = 7 + above.count("\n")
    assert re.search(f"line {line}: .*{message}", refusal(tmp_path, f"{START}{above}{row}\nu9,i9,1,x\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("user,item,rating\n", "no ratings"),
        ("a\nb\n", "line 1: .*--separator"),
        ("u1,i1\nu2,i2,4\nu3,i3,5\n", "line 1: expected 3 cells"),
        ("ann,tea\nbob,tea,4\ncy,jam,5\n", "line 1: expected 3 cells"),
        ("u1,i1,4\nuser,item,rating\nu2,i2,4\n", "line 1: .*header is on line 2"),
        ("user,item,rating\nu1,i1,4\nTotal,1,4\n", "line 3: .*totals"),
        ("wer,was,note\nann,tea,4\n", "line 1: .*may be a header"),
        ("wer,was\n1,2\n3,4\n", "line 1: .*may be a header"),
        ("user,was\nann,tea\n", "line 1: .*may be a header"),
        ("0,1,2\n7,8,5\n", "line 1: .*may be a header"),
        ("user,thing,rating\n1,2,3\n", "line 1: no item column.*--columns item="),
        ("user,item,points\n1,2,3\n", "line 1: .*'points' holds numbers.*rating=3.*rating=none"),
        ("user,movie_id,product_id\n1,2,3\n", "'movie_id' and 'product_id' could each be the item"),
        ("1,2,1700000000,4\n", "a time stands where the rating is expected"),
        ("".join(f"{row},7,{row},4\n" for row in range(30)), "users or row numbers"),
        (RECORD * 300 + "\n{broken\n", "line 302: this is not a JSON object"),
        (RECORD * 300 + "[1]\n", "line 301: this is not a JSON object"),
        (RECORD + '\n{"user": "a", "item": "c"}\n', "line 3: the rating is missing"),
        (f"[{RECORD}]", "Save it as JSON lines"),
        (b"PK\x03\x04rest", "Excel"),
        (b"PAR1\x15 cut short", "cannot be read"),
        (gzip.compress(GOOD.encode(), mtime=0)[:-20], "damaged or cut short"),
        ("1," * 1_100_000, "line 1: the line has over"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_unclear_files(tmp_path, content, message):
    assert re.search(message, refusal(tmp_path, content))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "user=usre"}, "did you mean 'user'"),
        ({"columns": "rating=9"}, "no column 9"),
        ({"columns": "user=1,item=1"}, "two roles"),
        ({"columns": "time=rating,rating=none", "date_format": "%Q"}, "%Q"),
        ({"skip": 99}, "no rows"),
    ],
)
def test_options_that_do_not_fit_the_file(tmp_path, options, message):
    assert message in refusal(tmp_path, "user,item,rating\n1,2,3\n", **options)


def test_a_path_is_one_file_and_never_a_pattern(tmp_path):
    (tmp_path / "log.csv").write_text("1,2,3\n")
    with pytest.raises(InputError, match="no such file"):
        read_ratings(tmp_path / "*.csv")
    with pytest.raises(InputError, match="not a regular file"):
        read_ratings(tmp_path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_log_that_cannot_fit_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=4_000_000))
    assert "100,000 rows are too many: the limit is 20,000" in refusal(tmp_path, pack(b"1,2,3\n" * 100_000))


def test_no_flag_is_suggested_where_there_is_none(tmp_path):
    (path := tmp_path / "pairs.csv").write_text("user,thing,rating\n1,2,3\n")
    with pytest.raises(InputError, match=r"Name it 'item'$"):
        read_pairs(path)
