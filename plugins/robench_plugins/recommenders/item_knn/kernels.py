"""The compiled loops of ``item-knn``.

Similarities are made for one block of candidate items at a time, so that a user's scores add up in registers. Sparse
matrices are tuples of CSR arrays. ``counter`` is a zero of the narrowest unsigned type that can count an item's raters.
"""

import numba
import numpy as np

from robench_plugins.kernels import inlined, kernel, parallel_kernel
from robench_plugins.kernels.lanes import largest, load, store, zeros
from robench_plugins.kernels.voting import grouped, offer, rank_key, read_items

BLOCK = 64
JACCARD = -1.0
CACHE_LINE = 64  # bytes; a row that starts on one is read from four lines and not five
Pattern = tuple[np.ndarray, np.ndarray]
Weighted = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def similarity_block(raters: Pattern, exponent: float, first: int, marks: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out[i, k]`` with the similarity of items i and first + k, and ``marks[u, k]`` if u rated the latter.

    It is ``JACCARD``, or the common raters over the candidate's to this exponent. That is the cosine but for a factor
    that depends on i alone, which the weights carry.
    """
    starts, users = raters
    sizes = np.ones(BLOCK, dtype=np.float32)  # never 0, so that no union is empty
    marks[:] = 0
    for item in range(first, min(first + BLOCK, len(out))):
        sizes[item - first] = max(1, starts[item + 1] - starts[item])
        for at in range(starts[item], starts[item + 1]):
            marks[users[at], item - first] = 1
    inverse_norms = sizes ** np.float32(-exponent)
    for item in range(len(out)):
        common = zeros(marks, BLOCK)
        for at in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            common += load(marks, BLOCK * users[at], BLOCK)
        size = starts[item + 1] - starts[item]
        if exponent != JACCARD:
            store(out, BLOCK * item, common * load(inverse_norms, 0, BLOCK))
        else:
            store(out, BLOCK * item, common / (load(sizes, 0, BLOCK) + size - common))


@inlined
def _block_scores(profiles: Weighted, user: int, similarity: np.ndarray) -> object:
    starts, items, weights = profiles
    scores = zeros(similarity, BLOCK)
    for at in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
        scores += weights[at] * load(similarity, BLOCK * items[at], BLOCK)
    return scores


@kernel
def fill_similarity(
    raters: Pattern, exponent: float, n_users: int, counter: np.unsignedinteger, out: np.ndarray
) -> None:
    """``out`` has shape (blocks, items, BLOCK)."""
    marks = np.full((n_users, BLOCK), counter)
    for block in range(len(out)):
        similarity_block(raters, exponent, BLOCK * block, marks, out[block])


@kernel
def fill_scores(profiles: Weighted, users: np.ndarray, similarity: np.ndarray, out: np.ndarray) -> None:
    """``out`` has shape (users, blocks * BLOCK)."""
    for block in range(len(similarity)):
        columns = similarity[block]
        for row, user in enumerate(users):
            store(out, row * out.shape[1] + BLOCK * block, _block_scores(profiles, user, columns))


@kernel
def fill_nearest(
    raters: Pattern,
    exponent: float,
    n_users: int,
    counter: np.unsignedinteger,
    nearest: np.ndarray,
    similarity: np.ndarray,
) -> None:
    """Each item's most similar other items, padded with -1, and their similarities."""
    marks, block = np.full((n_users, BLOCK), counter), np.empty((len(nearest), BLOCK), dtype=np.float32)
    vacant = rank_key(np.float32(0), 0)
    best = np.full(nearest.shape, vacant)
    for first in range(0, len(nearest), BLOCK):
        similarity_block(raters, exponent, first, marks, block)
        for item in range(len(nearest)):
            if rank_key(largest(load(block, BLOCK * item, BLOCK)), 0) > best[item, -1]:
                for lane in range(BLOCK):
                    if first + lane != item:
                        offer(best, item, rank_key(block[item, lane], first + lane))
    read_items(best, vacant, nearest)
    for item in range(len(nearest)):
        for place in range(nearest.shape[1]):
            similarity[item, place] = np.int32(best[item, place] >> 32).view(np.float32)


@kernel
def add_nearest_scores(
    profiles: Weighted, users: np.ndarray, nearest: np.ndarray, similarity: np.ndarray, out: np.ndarray
) -> None:
    starts, items, weights = profiles
    for row, user in enumerate(users):
        for at in range(starts[user], starts[user + 1]):
            item, weight = items[at], weights[at]
            for place in range(nearest.shape[1]):
                out[row, nearest[item, place]] += weight * similarity[item, place]  # padding adds 0


@kernel
def _twins(profiles: Weighted, sample: np.ndarray, n_items: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Group the items that have the same raters in the sample. In a small sample most items have such twins.

    Returns each item's group, and the items of each group as a pattern. The groups with the most raters come first.
    """
    starts, items, _ = profiles
    # Each user in turn splits every set of twins into those that they rated and the rest. Set 0 has no rater.
    set_of = np.zeros(n_items, dtype=np.uint32)
    rated_part, n_raters, size = np.zeros((3, 2 + (starts[sample + 1] - starts[sample]).sum()), dtype=np.uint32)
    n_sets = 1
    for user in sample:
        older = n_sets
        for at in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            whole = set_of[items[at]]
            is_new = rated_part[whole] < older
            part = np.uint32(n_sets if is_new else rated_part[whole])
            n_sets += is_new
            set_of[items[at]] = rated_part[whole] = part
            n_raters[part] = n_raters[whole] + 1
            size[whole] -= 1
            size[part] += 1
    sets = np.flatnonzero(size[1:n_sets]) + 1
    sets = sets[grouped(len(sample) - n_raters[sets], len(sample))[1]]
    group_of_set = np.full(n_sets, len(sets), dtype=np.uint32)
    for group, members in enumerate(sets):
        group_of_set[members] = group
    group_of = group_of_set[set_of]
    member_starts, members = grouped(group_of, len(sets) + 1)
    return group_of, member_starts[:-1], members


@kernel
def _merged(profiles: Weighted, sample: np.ndarray, group_of: np.ndarray, n_groups: int) -> tuple[Weighted, Pattern]:
    """The sample's profiles and each group's raters, with the twins of a group as one item of their summed weight."""
    starts, items, weights = profiles
    most = 1 + (starts[sample + 1] - starts[sample]).sum()
    groups, owners = np.empty((2, most), dtype=np.uint32)
    sums, pending = np.empty(most, dtype=np.float32), np.zeros(n_groups, dtype=np.float32)
    row_starts = np.zeros(len(sample) + 1, dtype=np.int64)
    end = 0
    for row, user in enumerate(sample):
        for at in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            groups[end] = group = group_of[items[at]]
            end += pending[group] == 0  # weights are positive
            pending[group] += weights[at]
        for at in range(np.uint64(row_starts[row]), np.uint64(end)):
            sums[at], owners[at] = pending[groups[at]], row
            pending[groups[at]] = 0
        row_starts[row + 1] = end
    rater_starts, order = grouped(groups[:end], n_groups)
    return (row_starts, groups, sums), (rater_starts, owners[order])


@kernel
def _vote(profiles: Weighted, sample: np.ndarray, n_items: int, counter: np.unsignedinteger, votes: np.ndarray) -> None:
    group_of, member_starts, members = _twins(profiles, sample, n_items)
    n_groups = len(member_starts) - 1
    merged, raters = _merged(profiles, sample, group_of, n_groups)
    marks, room = np.full((len(sample), BLOCK), counter), np.empty((n_groups + 1) * BLOCK, dtype=np.float32)
    similarity = room[-np.int64(room.ctypes.data) % CACHE_LINE // 4 :][: n_groups * BLOCK].reshape(n_groups, BLOCK)
    vacant = rank_key(np.float32(-1), 0)
    best, scores = np.full(votes.shape, vacant), np.empty(BLOCK, dtype=np.float32)
    exponent = np.float64(JACCARD)  # not a literal, which would compile the block again
    for first in range(0, n_groups, BLOCK):
        similarity_block(raters, exponent, first, marks, similarity)
        for row in range(len(sample)):
            lanes = _block_scores(merged, row, similarity)
            lanes = lanes - (lanes + lanes + 2) * load(marks, BLOCK * row, BLOCK)  # rated items fall below -1
            if rank_key(largest(lanes), 0) < best[row, -1]:
                continue
            store(scores, 0, lanes)
            for group in range(first, min(first + BLOCK, n_groups)):
                at, stop = member_starts[group], member_starts[group + 1]
                while at < stop and offer(best, row, rank_key(scores[group - first], members[at])):
                    at += 1
    read_items(best, vacant, votes)


@parallel_kernel
def fill_votes(
    profiles: Weighted, samples: np.ndarray, n_items: int, counter: np.unsignedinteger, votes: np.ndarray
) -> None:
    for model in numba.prange(len(samples)):
        _vote(profiles, samples[model], n_items, counter, votes[model])
