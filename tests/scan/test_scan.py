import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from robench import Ratings
from robench.reading import as_dataset, read_ratings
from robench.scan.campaigns import scan
from support import data_folder, method, synthetic

DAY, START = 86_400, 1_704_067_200  # 2024-01-01
REAL = {"ml-100k": {}, "yelpchi": {"core": 1}, "amazon-beauty": {}, "amazon-instruments": {"min_votes": 0}}


def planted(dataset, rng, copies):
    """10 to 30 new accounts that push one to three little-rated items within a week."""
    log, size = dataset.ratings, rng.integers(10, 31)
    targets = rng.choice(np.flatnonzero(log.item_counts <= np.median(log.item_counts)), rng.integers(1, 4), False)
    rows = []
    for fake in range(size):
        own = log.rows_of([rng.integers(log.n_users)]) if copies else rng.integers(len(log), size=rng.integers(3, 30))
        fillers = log.items[own] if copies else rng.integers(log.n_items, size=len(own))
        profile = dict(zip(fillers, log.values[own], strict=True)) | dict.fromkeys(targets, log.scale.high)
        rows += [(log.n_users + fake, *pair) for pair in profile.items()]
    times = min(rng.choice(log.times), log.times.max() - 7 * DAY) + rng.uniform(0, 7 * DAY, len(rows))
    fakes = Ratings.of(*zip(*rows, strict=True), times, shape=(log.n_users + size, log.n_items), scale=log.scale)
    return replace(dataset, ratings=log.joined(fakes), counts=None), targets


@pytest.mark.parametrize("name", REAL)
def test_planted_campaigns_are_found_in_real_logs_and_few_others_are_accused(name):
    data_folder(name)
    dataset, rng = method("dataset", name, **REAL[name]).load(), np.random.default_rng(1)
    assert scan(dataset).flagged.mean() < 0.005
    for copies in (False, True) * 2:
        attacked, targets = planted(dataset, rng, copies)
        found = scan(attacked)
        assert found.flagged[dataset.ratings.n_users :].mean() >= 0.9
        assert found.flagged[: dataset.ratings.n_users].mean() < 0.005
        assert (found.item_scores[targets] >= 1).all()


def shop():
    log = synthetic(300, 80, fraudsters=0).ratings
    times = START + np.random.default_rng(0).integers(100 * DAY, size=len(log))
    return pd.DataFrame({"user": log.users, "item": log.items, "rating": log.values, "time": times})


def campaign(honest, rating=5, size=15):
    rare = honest.item.value_counts().index[-2:].tolist()
    rows = [(f"=shill{n}", item, rating, START + 40 * DAY + n * DAY // 3) for n in range(size) for item in rare]
    return pd.DataFrame(rows, columns=honest.columns), rare


@pytest.mark.parametrize("rating", [1, 5])
def test_the_files_name_the_accounts_the_items_and_the_week(cli, tmp_path, rating):
    fakes, rare = campaign(honest := shop(), rating)
    pd.concat([honest, fakes]).to_csv(tmp_path / "log.csv", index=False)
    status, out, _ = cli("scan", "log.csv", "--out", "found")
    assert not status
    assert "from 2024-02-10 to 2024-02-14" in " ".join(out.split())
    accounts, items = (list(csv.reader((tmp_path / f"found/{name}.csv").open())) for name in ("accounts", "items"))
    assert (accounts[0], len(accounts)) == (["account", "score", "flagged", "reason"], 316)
    assert {row[0] for row in accounts if row[2] == "1"} == {f"'{name}" for name in fakes.user}
    assert items[0] == ["item", "score", "flagged", "accounts", "first", "last"]
    assert {(int(row[0]), *row[3:]) for row in items if row[2] == "1"} == {
        (item, "15", "2024-02-10", "2024-02-14") for item in rare
    }
    assert read_ratings(tmp_path / "found/cleaned.csv").digest == as_dataset(honest).digest
    assert (tmp_path / "found/index.html").read_text().count("<svg") == 2


def test_it_says_when_it_finds_nothing_and_keeps_the_users_files(cli, tmp_path):
    shop().drop(columns="time").to_csv(tmp_path / "cleaned.csv", index=False)
    assert "no campaign among 300 accounts. The log has no times" in cli("scan", "cleaned.csv")[1]
    status, _, error = cli("scan", "cleaned.csv", "--out", ".")
    assert (status, "was not written by robench" in error) == (2, True)


def test_a_new_items_first_week_is_no_burst_if_its_traffic_goes_on():
    honest = shop()
    launch = [(f"new{n}", 999, 5, START + 79 * DAY + n * DAY // 3) for n in range(60)]
    others = [(f"once{n}", n % 80, 5, START + n * DAY // 10) for n in range(1000)]
    assert not scan(as_dataset(pd.concat([honest, pd.DataFrame(launch + others, columns=honest.columns)]))).campaigns


def test_an_account_that_repeats_one_click_is_found_and_the_counts_are_kept(cli, tmp_path):
    honest = shop().drop(columns="rating")
    bot = pd.DataFrame({"user": "bot", "item": honest.item.value_counts().index[-1], "time": START + np.arange(400)})
    pd.concat([honest, honest.head(3), bot]).to_csv(tmp_path / "log.csv", index=False)
    assert "400 times" in cli("scan", "log.csv", "--out", "found")[1]
    cleaned = read_ratings(tmp_path / "found/cleaned.csv")
    assert (cleaned.counts.sum(), "bot" in cleaned.user_ids) == (len(honest) + 3, False)


@pytest.mark.parametrize("text", ["user,item\na,b\n", "user,item,rating,time\na,b,3,0\nc,b,4,0\n"])
def test_a_tiny_log_is_scanned(cli, tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    assert "no campaign" in cli("scan", "log.csv")[1]
