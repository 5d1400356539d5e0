"""The compiled loops of ``bpr``: plain SGD, one triple at a time.

Items and users share one table of factors, items first, whose rows are padded with zeros to whole lanes.
"""

import numba
import numpy as np

from robench import Ratings
from robench_plugins.kernels import kernel, parallel_kernel
from robench_plugins.kernels.lanes import load, prefetch, store, total, zeros
from robench_plugins.kernels.voting import LOW_HALF, offer, random_bits, rank_key, read_items

LANES, CACHE_LINE = 8, 16  # factors
AHEAD = 6  # triples whose factors are being fetched
DRAWS_AT_ONCE = 1024
USERS_AT_ONCE = 256
Hyperparameters = tuple[int, np.ndarray, float]  # dim, the learning rate of each epoch, l2
Log = tuple[np.ndarray, np.ndarray, np.ndarray, int]  # where each user starts, users, items, the number of items


def log_of(train: Ratings) -> Log:
    return train.indptr, train.users.view(np.uint32), train.items.view(np.uint32), train.n_items


def in_large_pages(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line. NumPy asks the system for large pages, which speed up random access."""
    room = np.empty(array.nbytes + 64, dtype=np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[:] = array
    return copy


@kernel
def initial_factors(n_rows: int, dim: int, seed: int) -> np.ndarray:
    """Uniform on +-0.5 / dim. They take the negative places of the seed's stream, and the triples take the rest."""
    factors = np.zeros((n_rows, -(-dim // LANES) * LANES), dtype=np.float32)
    for row in range(n_rows):
        for k in range(dim):
            top_bits = np.int32(random_bits(seed, -2 - (row * dim + k)) >> np.uint64(40))
            factors[row, k] = np.float32(top_bits - 2**23) * np.float32(2.0**-24 / dim)
    return factors


@kernel
def rated_filter(log: Log) -> np.ndarray:
    """One bit per (user, item), set if rated. In a very sparse log, pairs share bits to keep the size linear."""
    starts, users, items, n_items = log
    size = 64
    while size < min((len(starts) - 1) * n_items, 256 * len(users)):
        size *= 2
    bits = np.zeros(size // 8, dtype=np.uint8)
    for at in range(len(users)):
        key = (users[at] * n_items + items[at]) & (size - 1)
        bits[key >> 3] |= 1 << (key & 7)
    return bits


@kernel
def draw_triples(log: Log, rated: np.ndarray, seed: int, first: int, stop: int, out: np.ndarray) -> int:
    """Draw a rating and an item for each place, and keep those that the user has not rated. Returns how many."""
    starts, users, items, n_items = log
    bits_are_shared = 8 * len(rated) < (len(starts) - 1) * n_items
    count = 0
    for place in range(first, stop):
        bits = random_bits(seed, place)
        at = (bits >> np.uint64(32)) * np.uint64(len(users)) >> np.uint64(32)
        other = np.int64((bits & np.uint64(LOW_HALF)) * np.uint64(n_items) >> np.uint64(32))
        user = users[at]
        key = np.uint64((user * n_items + other) & (8 * len(rated) - 1))
        is_rated = np.int64(rated[key >> np.uint64(3)] >> (key & np.uint64(7))) & 1
        if bits_are_shared and is_rated:
            own = items[starts[user] : starts[user + 1]]
            is_rated = np.int64(own[np.searchsorted(own[:-1], other)] == other)
        out[count, 0], out[count, 1], out[count, 2] = n_items + user, items[at], other
        count += 1 - is_rated  # type: ignore[assignment]
    return count


@kernel
def _descend(factors: np.ndarray, bias: np.ndarray, triples: np.ndarray, count: int, rate: float, l2: float) -> None:
    """One step per triple. ``AHEAD`` more triples must follow them, which are only read."""
    width, keep = factors.shape[1], np.float32(1 - rate * l2)
    u, i, j = width * triples[0, 0], width * triples[0, 1], width * triples[0, 2]
    margin = zeros(factors, LANES)
    for k in range(0, width, LANES):
        margin += load(factors, u + k, LANES) * (load(factors, i + k, LANES) - load(factors, j + k, LANES))
    for t in range(count):
        liked, other = triples[t, 1], triples[t, 2]
        step = np.float32(rate) / (np.float32(1) + np.exp(total(margin) + (bias[liked] - bias[other])))
        bias[liked], bias[other] = keep * bias[liked] + step, keep * bias[other] - step
        next_u, next_i, next_j = width * triples[t + 1, 0], width * triples[t + 1, 1], width * triples[t + 1, 2]
        for row in triples[t + AHEAD, 0], triples[t + AHEAD, 1], triples[t + AHEAD, 2]:
            for k in range(0, width, CACHE_LINE):
                prefetch(factors, width * row + k)
        # The next margin is summed in the same pass, after each store, so it sees this step even where rows coincide.
        margin = zeros(factors, LANES)
        for k in range(0, width, LANES):
            user, better, worse = load(factors, u + k, LANES), load(factors, i + k, LANES), load(factors, j + k, LANES)
            store(factors, u + k, keep * user + step * (better - worse))
            store(factors, i + k, keep * better + step * user)
            store(factors, j + k, keep * worse - step * user)
            difference = load(factors, next_i + k, LANES) - load(factors, next_j + k, LANES)
            margin += load(factors, next_u + k, LANES) * difference
        u, i, j = next_u, next_i, next_j


@kernel
def train_epoch(
    log: Log, rated: np.ndarray, seed: int, epoch: int, factors: np.ndarray, bias: np.ndarray, rate: float, l2: float
) -> None:
    draws, triples = len(log[1]), np.zeros((DRAWS_AT_ONCE + AHEAD, 3), dtype=np.uint32)
    for first in range(epoch * draws, (epoch + 1) * draws, DRAWS_AT_ONCE):
        count = draw_triples(log, rated, seed, first, min(first + DRAWS_AT_ONCE, (epoch + 1) * draws), triples)
        _descend(factors, bias, triples, count, rate, l2)


@kernel
def _learn(log: Log, hyperparameters: Hyperparameters, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The factors and the items' biases."""
    (starts, _, _, n_items), (dim, rates, l2) = log, hyperparameters
    factors, bias = initial_factors(n_items + len(starts) - 1, dim, seed), np.zeros(n_items, dtype=np.float32)
    rated = rated_filter(log)
    for epoch, rate in enumerate(rates[rates > 0]):
        train_epoch(log, rated, seed, epoch, factors, bias, rate, l2)
    return factors, bias


@kernel
def _own_log(
    starts: np.ndarray, items: np.ndarray, sample: np.ndarray, n_items: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The sample's ratings with its users and items numbered from 0, and the catalogue's number of each item."""
    own_starts = np.zeros(len(sample) + 1, dtype=np.int64)
    own_starts[1:] = (starts[sample + 1] - starts[sample]).cumsum()
    own_users, own_items = np.empty((2, own_starts[-1]), dtype=np.uint32)
    occurs = np.zeros(n_items, dtype=np.bool_)
    for row, user in enumerate(sample):
        for offset, item in enumerate(items[starts[user] : starts[user + 1]]):
            own_users[own_starts[row] + offset], own_items[own_starts[row] + offset], occurs[item] = row, item, True
    return own_starts, own_users, (occurs.cumsum() - 1).astype(np.uint32)[own_items], np.flatnonzero(occurs)


@kernel
def _vote(
    starts: np.ndarray,
    items: np.ndarray,
    n_items: int,
    sample: np.ndarray,
    hyperparameters: Hyperparameters,
    seed: int,
    votes: np.ndarray,
) -> bool:
    starts, users, items, catalogue = _own_log(starts, items, sample, n_items)
    factors, bias = _learn((starts, users, items, len(catalogue)), hyperparameters, seed)
    item_factors, user_factors = factors[: len(catalogue)], factors[len(catalogue) :]
    vacant = rank_key(np.float32(-np.inf), 0)
    best = np.full(votes.shape, vacant)
    for first in range(0, len(sample), USERS_AT_ONCE):
        products = np.dot(user_factors[first : first + USERS_AT_ONCE], item_factors.T)
        for row in range(first, first + len(products)):
            scores = products[row - first]
            for item in items[starts[row] : starts[row + 1]]:
                scores[item] = -np.inf
            for item in range(len(catalogue)):
                offer(best, row, rank_key(scores[item] + bias[item], catalogue[item]))
    read_items(best, vacant, votes)
    return np.isfinite(bias.sum())  # whatever overflows reaches a bias in the next step


@parallel_kernel
def fill_votes(
    log: Log, samples: np.ndarray, dim: int, rates: np.ndarray, l2: np.ndarray, seeds: np.ndarray, votes: np.ndarray
) -> int:
    """Each model has a row of ``rates``, padded with 0, and its own ``l2``. Returns how many diverged."""
    (starts, _, items, n_items), diverged = log, 0
    for at in numba.prange(len(samples)):
        diverged += not _vote(starts, items, n_items, samples[at], (dim, rates[at], l2[at]), seeds[at], votes[at])
    return diverged
