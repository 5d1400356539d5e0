"""The items that each user has rated, kept on the device."""

import numpy as np
import torch
from torch import Tensor

from robench import TrainingData


class Histories:
    def __init__(self, data: TrainingData, items: np.ndarray | None = None, counts: np.ndarray | None = None) -> None:
        """Those of the training log, or else these items, user after user."""
        counts = data.train.user_counts if counts is None else counts
        self.starts, self.counts = data.tensor(np.append(0, counts.cumsum())), data.tensor(counts)
        self.items = data.tensor(data.train.items if items is None else items, torch.int64)
        self.n_items = data.train.n_items

    def of(self, users: Tensor) -> tuple[Tensor, Tensor]:
        """For each rating of these users, the user's position in `users` and the item."""
        owners, rows = self.rows_of(users)
        return owners, self.items[rows]

    def rows_of(self, users: Tensor) -> tuple[Tensor, Tensor]:
        """The same with the rating's place in the log instead of its item."""
        counts = self.counts[users]
        owners = torch.repeat_interleave(counts)
        shifts = self.starts[users] - (counts.cumsum(0) - counts)
        return owners, shifts[owners] + torch.arange(len(owners), device=users.device)

    def table(self, users: Tensor, columns: Tensor) -> Tensor:
        """1 where one of these users has rated one of these distinct items."""
        places = columns.new_full((self.n_items,), len(columns))
        places[columns] = torch.arange(len(columns), device=columns.device)
        owners, items = self.of(users)
        table = torch.zeros(len(users), len(columns) + 1, device=users.device)
        return table.index_put_((owners, places[items]), table.new_ones(()))[:, :-1]
