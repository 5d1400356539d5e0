"""What a column means is never guessed."""

import pandas as pd
import pytest

import robench
from robench import InputError
from robench.reading import ReadOptions, as_dataset, describe, read_ratings

EVENTS = "user,item,action\na,x,view\na,x,View\nb,x,unlike\nb,y,buy\n"
PLAYS = "".join(f"u{n % 5},i{n},{n**3 + 1}\n" for n in range(30))
ZEROS = "user,item,rating\n" + "".join(f"u{n % 5},i{n},{4 * (n % 3 == 0)}\n" for n in range(30))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.csv").write_text(text)
        return read_ratings(tmp_path / "log.csv", ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    ("text", "question", "answer", "expected"),
    [
        (EVENTS, "'buy', 'unlike', 'view'.*--keep", {"keep": "action=view,buy"}, {"ratings": 2, "not_kept": 1}),
        (EVENTS, "action=all", {"keep": {"action": "all"}}, {"ratings": 3}),
        ("user,item,ok\na,x,True\nb,x,False\n", "--keep 'ok=True'", {"keep": {"ok": [True]}}, {"users": 1}),
        ("user,item,label\na,x,1.0\nb,x,0.0\n", "--keep 3=", {"keep": {"label": 1}}, {"users": 1}),
        (PLAYS, "'1', '2', '9'.*item,count", {"columns": "user,item,count"}, {"rating_max": 1, "ratings": 30}),
        (ZEROS, "67% of the ratings are 0.*--unrated 0", {"unrated": 0}, {"rating_mean": 4, "unrated": 20}),
        (ZEROS, "--unrated none", {"unrated": "none"}, {"ratings": 30}),
        ("user,item,rating\na,x,\nb,x,2\n", "--unrated blank", {"unrated": "blank"}, {"users": 1, "unrated": 1}),
        ("a,x,2,7,5\nb,x,3,8,4\n", "more columns.*5: '5', '4'", {"columns": "user,item,-,-,rating"}, {"rating_min": 4}),
        ("a,x,2,17\nb,x,3,8\n", "more columns", {"columns": "user,item,rating"}, {"time_column": "none"}),
        ("1:7 8 9\n2:8 5\n3:4 5 6\n", "--layout lists", {"layout": "lists"}, {"users": 3, "items": 6}),
        ('"user";"item"\n"a";"x\\""\n"b";"y"\n', "--backslash", {"backslash": True}, {"items": 2}),
    ],
)
def test_a_question_names_an_option_that_settles_it(read, text, question, answer, expected):
    with pytest.raises(InputError, match=question):
        read(text)
    assert describe(read(text, **answer)).items() >= expected.items()


def test_counts_are_interactions_and_repeats_add_up(read):
    plays = read("userID,artistID,weight\na,x,1200\na,x,3\nb,x,7\n")
    assert (plays.ratings.scale.implicit, plays.counts.tolist()) == (True, [1203, 7])
    assert read('user,item,plays\na,x,3.0\nb,x,"1,200"\n').counts.tolist() == [3, 1200]
    assert read(EVENTS, keep="action=all").counts.tolist() == [2, 1, 1]
    with pytest.raises(InputError, match="holds numbers"):
        read("user,item,weight\na,x,4\nb,x,5\n")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("a1,x1,4\nb2,x1,5\n", "assumed to be user, item, rating"),
        ("user,item,event\na,x,view\nb,x,purchase\n", "whichever of 'purchase', 'view'"),
        ("user,item,rating,verified\na,x,4,yes\nb,x,5,no\n", "'no', 'yes' it has in 'verified'"),
    ],
)
def test_what_is_taken_for_granted_is_said(read, caplog, text, note):
    assert len(read(text).ratings) == 2
    assert note in caplog.text


def test_a_bad_row_keeps_its_line_after_others_were_dropped(read):
    with pytest.raises(InputError, match="line 5: the rating 'x'"):
        read("user,item,rating,type\na,x,0,p\nb,x,1,q\nc,x,2,p\nd,x,x,p\n", unrated=0, keep="type=p")


def test_a_value_that_no_row_has_is_refused(read):
    with pytest.raises(InputError, match="did you mean 'buy'"):
        read(EVENTS, keep="action=buyy")


def test_a_suite_and_a_frame_keep_the_same_rows(tmp_path):
    frame = pd.DataFrame(
        [(n % 9, n % 14, ["cart", "buy", "undo"][n % 3]) for n in range(126)], columns=["user", "item", "event"]
    )
    frame.to_csv(tmp_path / "events.csv", index=False)
    source = {"name": "file", "path": tmp_path / "events.csv", "keep": {"event": ["cart", "buy"]}}
    results = robench.run(
        {"datasets": [source], "recommenders": ["most-popular"], "seeds": [0]}, tmp_path / "out", jobs=1
    )
    ((facts,),) = results.datasets.values()
    assert facts.digest == as_dataset(frame, ReadOptions(keep=source["keep"])).digest
    assert facts.ratings == 84
