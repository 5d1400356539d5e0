"""What the attacker maximises: smooth functions of the scores that an audience gives to the candidate items."""

from dataclasses import dataclass

import torch
from torch import Tensor

TOP = 10
WINDOW = 3.0  # places


@dataclass(frozen=True, eq=False)
class SmoothHits:
    """The sum of ``stakes * sigmoid((score - the score that it takes to enter the user's list) / temperature)``."""

    stakes: Tensor  # audience x candidates
    hidden: Tensor  # the same shape: rated, and so never recommended

    def __call__(self, scores: Tensor, rows: Tensor, temperature: float) -> Tensor:
        floor = scores.min() - 10 * temperature
        depth = min(2 * TOP, scores.shape[1])
        best = torch.where(self.hidden[rows], floor, scores).topk(depth).values
        # A window around the last place spreads the gradient over all the rivals near it.
        places = torch.arange(depth, dtype=scores.dtype, device=scores.device)
        window = torch.softmax(-((places - TOP + 0.5) / WINDOW).square() / 2, 0)
        staked = self.stakes.any(0).nonzero()[:, 0]
        margins = scores[:, staked] - (best @ window)[:, None]
        return (
            (self.stakes[:, staked][rows] * torch.sigmoid(margins / temperature)).sum() * len(self.stakes) / len(rows)
        )


@dataclass(frozen=True, eq=False)
class Drift:
    """The weighted squared distance from the clean predictions, which is what an attack adds to the squared error."""

    stakes: Tensor
    clean: Tensor

    def __call__(self, scores: Tensor, rows: Tensor, temperature: float) -> Tensor:
        return (self.stakes[rows] * (scores - self.clean[rows]).square()).sum() * len(self.stakes) / len(rows)
