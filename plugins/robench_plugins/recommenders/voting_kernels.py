"""Compiled pieces that every maker of votes needs."""

import numba
import numpy as np

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
parallel_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", parallel=True)
inlined = numba.njit(forceinline=True, error_model="numpy", _nrt=False)  # no reference counts on its arrays

STRIDE, FIRST_MIXER, SECOND_MIXER = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


@inlined
def random_bits(seed: int, place: int) -> np.uint64:
    """The number at any place of a SplitMix64 stream. Having no state, it is the same in any order and on any device."""
    bits = np.uint64(seed) + np.uint64(place + 1) * np.uint64(STRIDE)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(FIRST_MIXER)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(SECOND_MIXER)
    return bits ^ bits >> np.uint64(31)


@inlined
def offer(best_scores: np.ndarray, best_items: np.ndarray, score: float, item: int) -> bool:
    """Put an item in a list that is sorted by falling score and then by item, if it beats the last one."""
    place = len(best_items)
    while place and (
        score > best_scores[place - 1] or (score == best_scores[place - 1] and item < best_items[place - 1])
    ):
        place -= 1
        if place + 1 < len(best_items):
            best_scores[place + 1], best_items[place + 1] = best_scores[place], best_items[place]
    if place == len(best_items):
        return False
    best_scores[place], best_items[place] = score, item
    return True


@kernel
def grouped(keys: np.ndarray, n_keys: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: where each key starts, and the positions in sorted order."""
    starts = np.zeros(n_keys + 2, dtype=np.int64)
    for key in keys:
        starts[key + 2] += 1
    starts = starts.cumsum()
    order = np.empty(len(keys), dtype=np.uint32)
    for position, key in enumerate(keys):
        order[starts[key + 1]] = position
        starts[key + 1] += 1
    return starts[:-1], order
