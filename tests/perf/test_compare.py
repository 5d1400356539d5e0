"""The verdict of compare.py, on simulated timings."""

import numpy as np
import pytest
from perf.compare import compare


def noisy(seconds, rng):
    """Most runs are a little slow, and one in ten is disturbed badly."""
    return lambda names: {n: seconds[n] * (1 + rng.exponential(0.04) + 0.5 * (rng.random() < 0.1)) for n in names}


@pytest.mark.parametrize(("slowdown", "caught"), [(1.0, range(1)), (1.3, range(80, 101))])
def test_a_30_percent_slowdown_is_told_from_noise(slowdown, caught):
    rng, names = np.random.default_rng(0), [f"case {number}" for number in range(100)]
    old, new = dict.fromkeys(names, 1.0), dict.fromkeys(names, slowdown)
    assert len(compare(noisy(old, rng), noisy(new, rng), names, 0.15, 4)[2]) in caught
