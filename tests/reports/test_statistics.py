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
    assert list(ranked.items()) == [("a", (1, 1)), ("b", (2, 0))]


@pytest.mark.parametrize("seed", range(20))
def test_ranks_are_the_finest_that_paired_t_tests_support(seed):
    rng = np.random.default_rng(seed)
    samples = {name: list(rng.normal(rng.uniform(0, 5), 0.3, 5)) for name in "abcdef"}
    ranked = places(samples)
    order = list(ranked)
    clear = {(a, b): stats.ttest_rel(samples[a], samples[b]).pvalue < 0.05 for a, b in combinations(order, 2)}
    assert order == sorted(samples, key=lambda name: -np.mean(samples[name]))
    for cut, name in enumerate(order):
        separable = all(clear[a, b] for a in order[:cut] for b in order[cut:])
        assert ranked[name].rank == (cut + 1 if separable else ranked[order[cut - 1]].rank)
        assert ranked[name].beats == sum(clear[name, b] for b in order[cut + 1 :])
