from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from robench.analysis.statistics import estimate, places


@pytest.mark.parametrize("n", [2, 3, 5, 40])
def test_the_interval_is_students(n):
    values = np.random.default_rng(n).normal(size=n)
    mean, margin = estimate(list(values))
    assert (mean - margin, mean + margin) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_one_seed_has_no_interval_and_ranks_by_value():
    assert estimate([0.3]) == (0.3, None)
    ranks = {name: place.rank for name, place in places({"a": [1], "b": [2], "c": [2]}).items()}
    assert ranks == {"b": 1, "c": 1, "a": 3}


def test_pairing_separates_what_the_spread_over_seeds_would_hide():
    ranked = places({"a": [0.1, 0.9, 0.5], "b": [0.11, 0.911, 0.512]}, lower_is_better=True)
    assert [(name, place.rank, place.beaten_by) for name, place in ranked.items()] == [("a", 1, ()), ("b", 2, ("a",))]


@pytest.mark.parametrize("seed", range(20))
def test_a_rank_is_one_more_than_the_entries_that_beat_it_after_correction(seed):
    rng = np.random.default_rng(seed)
    samples = {name: list(rng.normal(rng.uniform(0, 3), 0.3, 5)) for name in "abcdef"}
    ranked = places(samples)
    assert list(ranked) == sorted(samples, key=lambda name: -np.mean(samples[name]))
    pairs = list(combinations(ranked, 2))
    corrected = stats.false_discovery_control([stats.ttest_rel(samples[a], samples[b]).pvalue for a, b in pairs])
    for name, place in ranked.items():
        better = tuple(a for (a, b), chance in zip(pairs, corrected, strict=True) if b == name and chance <= 0.05)
        assert (place.beaten_by, place.rank) == (better, 1 + len(better))


def test_equal_entries_seldom_beat_one_another_however_many_there_are():
    rng = np.random.default_rng(0)
    tables = [places(dict(enumerate(rng.normal(size=(12, 4)).tolist()))) for _ in range(200)]
    assert np.mean([any(place.beaten_by for place in table.values()) for table in tables]) < 0.08
