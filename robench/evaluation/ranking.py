"""Full ranking of every item for every user, in bounded memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from robench.devices import rows_per_chunk
from robench.errors import MethodError
from robench.evaluation.coverage import Coverage


@dataclass(frozen=True, eq=False)
class Places:
    """Where some (user, item) pairs stand in their users' rankings.

    Ties are never broken. A pair is equally likely to take each of the ``tied`` places that follow the ``ahead``
    better items, and metrics take the expectation. So a constant model scores exactly at chance.
    """

    scores: np.ndarray
    ahead: np.ndarray  # capped at the depth of the ranking
    tied: np.ndarray  # the item itself included

    def totals(self, groups: np.ndarray, n_groups: int, by_place: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Each group's expected gain in lists of each length, if place ``i`` earns ``by_place[i]``."""
        near = self.ahead < len(by_place)
        base = self.tied.max(initial=0) + 1
        kinds, kind = np.unique(self.ahead[near] * base + self.tied[near], return_inverse=True)
        ahead, tied = np.divmod(kinds[:, None], base)
        earned = np.concatenate([[0.0], np.cumsum(by_place)])
        gains = (earned[np.minimum(ahead + tied, lengths)] - earned[np.minimum(ahead, lengths)]) / tied
        return sparse.csr_array((np.ones(len(kind)), (groups[near], kind)), (n_groups, len(kinds))) @ gains


@torch.no_grad()
def rank(
    score: Callable[[Tensor], Tensor | np.ndarray],
    seen: sparse.csr_array,
    queries: list[sparse.csr_array],
    depth: int,
    device: torch.device,
    chunk: int | None = None,
    coverage: Coverage | None = None,
) -> list[Places]:
    """Place the pairs of each query among the items that their users have not seen."""
    n_users, n_items = seen.shape
    chunk = chunk or rows_per_chunk(n_items, device)
    hidden, asked = _Pairs(seen, device), [_Pairs(query, device) for query in queries]
    # Made in advance: small results left between the chunks' large temporaries would fragment the heap.
    found = [Places(np.empty(query.nnz), *np.empty((2, query.nnz), dtype=np.int64)) for query in queries]
    for start in range(0, n_users, chunk):
        stop = min(start + chunk, n_users)
        scores = _checked(score(torch.arange(start, stop, device=device)), (stop - start, n_items), device)
        scores[hidden.of_users(start, stop)] = -torch.inf
        best, best_items = largest(scores, min(depth + 1, n_items))
        if coverage:
            coverage.add(scores, best, best_items)
        for pairs, places in zip(asked, found, strict=True):
            own, ahead, tied = (
                column.cpu().numpy() for column in _place(scores, best, depth, *pairs.of_users(start, stop))
            )
            at = slice(pairs.starts[start], pairs.starts[stop])
            places.scores[at], places.ahead[at], places.tied[at] = own, ahead, tied
    return found


def largest(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """``scores.topk(k)``. They all lie in the k groups of columns with the highest maxima, which are cheap."""
    n_rows, n_columns = scores.shape
    if (size := math.isqrt(n_columns // k)) < 4:
        return scores.topk(k)
    n_groups = n_columns // size
    groups = scores[:, : size * n_groups].unflatten(1, (size, -1))
    leading = groups.amax(1).topk(k, sorted=False).indices
    candidates = groups.gather(2, leading[:, None].expand(n_rows, size, k)).flatten(1)
    best, at = torch.cat([candidates, scores[:, size * n_groups :]], 1).topk(k)
    return best, torch.where(at < size * k, at // k * n_groups + leading.gather(1, at % k), at + size * (n_groups - k))


class _Pairs:
    def __init__(self, pairs: sparse.csr_array, device: torch.device) -> None:
        self.starts = pairs.indptr
        self.users = torch.tensor(users_of(pairs), device=device)
        self.items = torch.tensor(pairs.indices, dtype=torch.int64, device=device)

    def of_users(self, start: int, stop: int) -> tuple[Tensor, Tensor]:
        rows = slice(self.starts[start], self.starts[stop])
        return self.users[rows] - start, self.items[rows]


def users_of(pairs: sparse.csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(pairs.shape[0]), np.diff(pairs.indptr))


def _checked(returned: Tensor | np.ndarray, shape: tuple[int, int], device: torch.device) -> Tensor:
    """A private copy of a model's scores."""
    scores = returned if isinstance(returned, Tensor) else torch.from_numpy(np.array(returned))
    if scores.shape != shape:
        raise MethodError(f"the model returned scores of shape {tuple(scores.shape)} for (users, items) = {shape}")
    dtype = torch.float32 if scores.dtype == torch.float32 else torch.float64
    scores = scores.to(device, dtype, copy=True, memory_format=torch.contiguous_format)
    # The sum is the cheap test; it can also overflow on finite scores.
    if not scores.sum().isfinite() and not scores.isfinite().all():
        raise MethodError("the model returned scores that are NaN or infinite")
    return scores


def _place(scores: Tensor, best: Tensor, depth: int, rows: Tensor, items: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    own = scores[rows, items]
    ahead, tied = torch.full_like(rows, depth), torch.ones_like(rows)
    last = best[:, min(depth, best.shape[1]) - 1]
    near = ((own >= last[rows]) & (own > -torch.inf)).nonzero()[:, 0]
    rivals, value = best[rows[near]], own[near, None]
    ahead[near], tied[near] = (rivals > value).sum(1), (rivals == value).sum(1)
    # A tie that runs past the end of ``best`` has to be counted on the whole row.
    if len(overflowing := near[rivals[:, -1] == value[:, 0]]):
        tied[overflowing] = (scores == best[:, -1:]).sum(1)[rows[overflowing]]
    return own, ahead, tied
