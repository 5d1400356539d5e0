"""Drawing items that a user has not rated."""

import numpy as np
import torch
from torch import Tensor

from robench.contracts.recommender import TrainingData


class NegativeSampler:
    """Exactly uniform and without rejection, so it takes the same time however full a profile is."""

    def __init__(self, data: TrainingData) -> None:
        train = data.train
        self.n_items = train.n_items
        self.starts = data.tensor(train.indptr)
        self.unrated = data.tensor(train.n_items - train.user_counts)
        rank = np.arange(len(train)) - train.indptr[train.users]
        # Per rating, how many unrated items come before it, offset by user so that the whole is sorted.
        self.gaps = data.tensor(train.pair_keys() - rank)

    def has_negatives(self, users: Tensor) -> Tensor:
        return self.unrated[users] > 0

    def draw(self, users: Tensor) -> Tensor:
        """One unrated item per entry, fastest if ``users`` is sorted. Who has rated everything gets the last item."""
        uniform = torch.rand(users.shape, device=users.device, dtype=torch.float64)
        choice = (uniform * self.unrated[users]).long()
        passed = torch.searchsorted(self.gaps, users * self.n_items + choice, right=True) - self.starts[users]
        return (choice + passed).clamp_(max=self.n_items - 1)
