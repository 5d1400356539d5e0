"""The compiled loops of ``user-knn``. Sparse matrices are pairs of CSR arrays, and -1 pads a row of neighbours."""

import numpy as np

from robench_plugins.kernels import inlined, kernel

Pattern = tuple[np.ndarray, np.ndarray]
OTHER, WANTED, SEEN = 0, 1, 2


@kernel
def fill_nearest(profiles: Pattern, raters: Pattern, scales: np.ndarray, nearest: np.ndarray) -> None:
    """By common items times the other user's scale, and among equals by index."""
    common, met = np.zeros(len(scales), dtype=np.int32), np.empty(len(scales) + 1, dtype=np.uint32)
    for user in range(len(nearest)):
        n_met, common[user] = 0, 1  # so that nobody meets themselves
        for item in _row(profiles, user):
            for other in _row(raters, item):
                met[n_met] = other
                n_met += common[other] == 0
                common[other] += 1
        others, size = met[:n_met], min(n_met, nearest.shape[1])
        if size < n_met:
            similarity = common[others] * scales[others]
            others = others[similarity >= np.partition(similarity, n_met - size)[n_met - size]]
        others = np.sort(others)
        nearest[user, :size] = others[np.argsort(-common[others] * scales[others], kind="mergesort")[:size]]
        nearest[user, size:] = -1
        common[met[:n_met]], common[user] = 0, 0


@kernel
def add_votes(profiles: Pattern, nearest: np.ndarray, weights: np.ndarray, votes: np.ndarray) -> None:
    for row in range(len(nearest)):
        own = votes[row]
        for rank in range(nearest.shape[1]):
            if nearest[row, rank] >= 0:
                weight = weights[rank]
                for item in _row(profiles, nearest[row, rank]):
                    own[item] += weight


@kernel
def fill_leaders(
    profiles: Pattern,
    nearest: np.ndarray,
    size: int,
    full: int,
    marked: tuple[Pattern, Pattern],
    rivals: np.ndarray,
    shifts: np.ndarray,
    targets: np.ndarray,
    leaders: np.ndarray,
    of_targets: np.ndarray,
) -> None:
    """The votes that are left once the neighbours have moved down by each of the rising ``shifts``.

    ``marked`` has each row's wanted items and its seen ones. ``leaders[row, shift, OTHER or WANTED]`` gets the largest
    votes of that kind among the ``rivals``. A neighbour's weight is min(full, size - rank - shift), so an item's votes
    are a line in the shift, which bends whenever one of its voters starts to fade or drops out.
    """
    n_items = len(rivals)
    intercepts, slopes = np.zeros((2, n_items), dtype=np.int64)
    kinds, voted = np.zeros(n_items, dtype=np.uint8), np.empty(n_items + 1, dtype=np.uint32)
    for row in range(len(nearest)):
        n_voted, neighbours = 0, nearest[row][nearest[row] >= 0]
        for neighbour in neighbours:
            for item in _row(profiles, neighbour):
                voted[n_voted] = item
                n_voted += intercepts[item] == 0
                intercepts[item] += full
        kinds[_row(marked[0], row)], kinds[_row(marked[1], row)] = WANTED, SEEN
        unseen = voted[:n_voted][(kinds[voted[:n_voted]] != SEEN) & rivals[voted[:n_voted]]]
        n_full = n_voting = len(neighbours)
        for at, shift in enumerate(shifts):
            while n_full > max(size - full - shift + 1, 0):
                n_full -= 1
                _bend(_row(profiles, neighbours[n_full]), size - n_full - full, 1, intercepts, slopes)
            while n_voting > max(size - shift, 0):
                n_voting -= 1
                _bend(_row(profiles, neighbours[n_voting]), n_voting - size, -1, intercepts, slopes)
            best = leaders[row, at]
            for item in unseen:
                votes = intercepts[item] - shift * slopes[item]
                if votes > best[kinds[item], -1]:
                    _insert(best[kinds[item]], votes)
            for place, target in enumerate(targets):
                of_targets[row, at, place] = intercepts[target] - shift * slopes[target]
        intercepts[voted[:n_voted]], slopes[voted[:n_voted]] = 0, 0
        kinds[_row(marked[0], row)], kinds[_row(marked[1], row)] = OTHER, OTHER


@kernel
def _row(matrix: Pattern, row: int) -> np.ndarray:
    return matrix[1][matrix[0][row] : matrix[0][row + 1]]


@inlined
def _bend(items: np.ndarray, intercept: int, slope: int, intercepts: np.ndarray, slopes: np.ndarray) -> None:
    for item in items:
        intercepts[item] += intercept
        slopes[item] += slope


@inlined
def _insert(falling: np.ndarray, value: int) -> None:
    place = len(falling) - 1
    while place and falling[place - 1] < value:
        falling[place] = falling[place - 1]
        place -= 1
    falling[place] = value
