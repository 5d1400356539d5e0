"""The share of the catalogue that is in some user's list, as its expectation over all orders of tied items."""

import numpy as np
import torch
from torch import Tensor

CERTAIN = -50.0  # stands for the logarithm of 0


class Coverage:
    def __init__(self, n_items: int, lengths: np.ndarray, device: torch.device) -> None:
        self.lengths = torch.tensor(lengths, device=device)
        self.surely_in = torch.full((n_items,), int(lengths.max()) + 1, device=device)  # from this length on
        self.log_missed = torch.zeros(
            n_items, len(lengths), dtype=torch.float32, device=device
        )  # by the lists in which it is tied

    def add(self, scores: Tensor, best: Tensor, items: Tensor) -> None:
        """Some users' scores, the hidden ones minus infinity, and their best: one more than the longest list."""
        places, usable = torch.arange(best.shape[1], device=best.device).expand_as(best), best > -torch.inf
        if not (equal := (best[:, 1:] == best[:, :-1]) & usable[:, 1:]).any():
            self._surely(items, places + 1, usable)
            return
        ahead = places.masked_fill(torch.nn.functional.pad(equal, (1, 0)), 0).cummax(1).values
        behind = (places + 1).masked_fill(torch.nn.functional.pad(equal, (0, 1)), best.shape[1])
        behind = behind.flip(1).cummin(1).values.flip(1)
        runs_on = usable & (behind == best.shape[1])  # this tie may have more members than are among the best
        self._surely(items, behind, usable & ~runs_on)
        open_ = usable & ~runs_on & (ahead + 1 < self.surely_in[items])
        self.log_missed.index_add_(0, items[open_], self._log_missed(ahead[open_], (behind - ahead)[open_]))
        rows = (runs_on[:, -1] & (ahead[:, -1] < self.lengths.max())).nonzero()[:, 0]
        members = scores[rows] == best[rows, -1:]
        columns = members.any(0).nonzero()[:, 0]
        self.log_missed[columns] += members[:, columns].T.float() @ self._log_missed(ahead[rows, -1], members.sum(1))

    def shares(self) -> np.ndarray:
        missed = self.log_missed.exp() * (self.surely_in[:, None] > self.lengths)
        return 1 - missed.cpu().numpy().mean(0, dtype=np.float64)

    def _surely(self, items: Tensor, lengths: Tensor, counted: Tensor) -> None:
        never = torch.iinfo(torch.int64).max
        self.surely_in.scatter_reduce_(0, items.flatten(), lengths.masked_fill(~counted, never).flatten(), "amin")

    def _log_missed(self, ahead: Tensor, tied: Tensor) -> Tensor:
        return (-((self.lengths - ahead[:, None]) / tied[:, None]).clamp(0, 1)).log1p().clamp(min=CERTAIN).float()
