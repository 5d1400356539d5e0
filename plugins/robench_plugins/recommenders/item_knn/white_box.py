"""``item-knn`` as a differentiable function of the fakes' ratings."""

import numpy as np
import torch
from torch import Tensor

from robench import ALL, Items, SoftRatings, TrainingData, WhiteBox, edge_sum, require_memory
from robench_plugins.recommenders.closed_forms import Remembered
from robench_plugins.recommenders.histories import Histories

SOFTNESS = 0.3  # of the cut at an item's last neighbour, relative to that neighbour's similarity


class SoftCounts(WhiteBox):
    """Fakes F add F'F to the counts of common raters, and their column sums to the items' sizes.

    ``asymmetry`` is None for the Jaccard index. ``cuts`` holds the similarity of each item's last neighbour, less the
    factor of its own size. It stays where it is, and only the gradient sees that a similarity is near it.
    """

    def __init__(
        self, real: TrainingData, weights: np.ndarray, asymmetry: float | None, cuts: np.ndarray | None
    ) -> None:
        self.real, self.asymmetry, self.histories = real, asymmetry, Histories(real)
        self.weights, self.sizes = real.tensor(weights), real.tensor(real.train.item_counts, torch.float32)
        self.cuts, self.real_counts = None if cuts is None else real.tensor(cuts), Remembered(self._real_counts)

    def scores(self, fakes: SoftRatings, users: Tensor, items: Items = ALL) -> Tensor:
        owners, at = self.histories.rows_of(users)
        everything = torch.arange(len(self.sizes), device=users.device)
        dense, (rows, rated) = (
            fakes.dense(self.real.train.n_users, everything),
            self.histories.items[at].unique(return_inverse=True),
        )
        sizes = self.sizes + dense.sum(0)
        common = self.real_counts(everything[items])[rows].addmm(dense.index_select(1, rows).T, dense[:, items])
        row_sizes, column_sizes = sizes.index_select(0, rows)[:, None], sizes[items].clamp(min=1)
        if self.asymmetry is None:
            similarity = common / (row_sizes + column_sizes - common)
        else:
            similarity = common * column_sizes ** (self.asymmetry - 1)
        if self.cuts is not None:
            cuts = self.cuts[rows, None]
            gated = similarity * torch.sigmoid((similarity - cuts) / (SOFTNESS * cuts + 1e-9))
            similarity = gated + (similarity * (similarity >= cuts * (1 - 1e-6)) - gated).detach()
        if self.asymmetry is not None:
            similarity = similarity * row_sizes.clamp(min=1) ** -self.asymmetry
        return edge_sum(self.weights[at], similarity, owners, rated, len(users))

    def _real_counts(self, columns: Tensor) -> Tensor:
        log = self.real.train.interactions().tocsc()
        require_memory(24 * log.shape[1] * len(columns), "the gradient of item-knn", columns.device)
        return self.real.tensor((log.T @ log[:, columns.cpu().numpy()]).toarray())
