"""The compiled loops behind ``sampling``. Base models can take microseconds, so these must take less."""

import numpy as np

from robench_plugins.kernels import kernel
from robench_plugins.kernels.voting import grouped, random_bits


@kernel
def draw_samples(seed: int, models: np.ndarray, n_users: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each model index, a uniform sample of users and a seed for training."""
    samples, seeds = np.empty((len(models), size), dtype=np.int64), np.empty(len(models), dtype=np.int64)
    last_drawn_for = np.full(n_users, -1)
    for row, model in enumerate(models):
        stream = random_bits(seed, model)
        seeds[row] = random_bits(stream, size) >> np.uint64(1)
        for place, newest in enumerate(range(n_users - size, n_users)):  # Floyd's algorithm
            user = np.int64(random_bits(stream, place) % np.uint64(newest + 1))
            samples[row, place] = user = np.int64(newest) if last_drawn_for[user] == row else user
            last_drawn_for[user] = row
    return samples, seeds


@kernel
def count_votes(
    voters: np.ndarray, lists: np.ndarray, n_users: int, n_items: int
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray], int]:
    """Each user's number of lists, their votes as CSR arrays, and how often a list holds an item again."""
    list_starts, order = grouped(voters, n_users)
    counts, items = np.empty((2, lists.size + 1), dtype=np.int64)
    starts = np.zeros(n_users + 1, dtype=np.int64)
    pending, last_list = np.zeros(n_items, dtype=np.int64), np.full(n_items, -1)
    end = repeats = 0
    for user in range(n_users):
        for row in order[list_starts[user] : list_starts[user + 1]]:
            for place in range(lists.shape[1]):
                items[end] = item = lists[row, place]
                if item >= 0:
                    end += pending[item] == 0
                    repeats += last_list[item] == row
                    pending[item] += 1
                    last_list[item] = row
        for at in range(starts[user], end):
            counts[at], pending[items[at]] = pending[items[at]], 0
        starts[user + 1] = end
    return list_starts[1:] - list_starts[:-1], (counts[:end], items[:end], starts), repeats
