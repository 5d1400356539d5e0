"""Compiled pieces that every maker of votes needs."""

import numpy as np

from robench_plugins.kernels import inlined, kernel

STRIDE, FIRST_MIXER, SECOND_MIXER = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))
LOW_HALF = 2**32 - 1


@inlined
def random_bits(seed: int, place: int) -> np.uint64:
    """The number at any place of a SplitMix64 stream. Having no state, it is the same in any order."""
    bits = np.uint64(seed) + np.uint64(place + 1) * STRIDE
    bits = (bits ^ bits >> np.uint64(30)) * FIRST_MIXER
    bits = (bits ^ bits >> np.uint64(27)) * SECOND_MIXER
    return bits ^ bits >> np.uint64(31)


@inlined
def rank_key(score: np.float32, item: int) -> np.int64:
    """One integer that rises with the score and, among equal scores, falls with the item."""
    bits = np.int64(np.float32(score).view(np.int32))
    return (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | LOW_HALF - item


@inlined
def offer(best: np.ndarray, row: int, key: int) -> bool:
    """Put a key in a row that is sorted in falling order, if it beats the last one."""
    if key <= best[row, -1]:
        return False
    for place in range(best.shape[1]):  # a full pass costs less than a mispredicted early end
        best[row, place], key = max(best[row, place], key), min(best[row, place], key)
    return True


@inlined
def read_items(best: np.ndarray, vacant: int, votes: np.ndarray) -> None:
    for row in range(len(best)):
        for place in range(best.shape[1]):
            votes[row, place] = -1 if best[row, place] == vacant else LOW_HALF - (best[row, place] & LOW_HALF)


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
