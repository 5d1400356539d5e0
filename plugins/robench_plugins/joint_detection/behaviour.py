"""The behaviour features of GraphRfi that need nothing but ratings."""

import numpy as np
import torch
from torch import Tensor

from robench import TrainingData


class Behaviour:
    """The 2L + 8 standardised features of each user, for a scale of L levels.

    Features of text, votes and times are left out: injected users have none, so any value would give them away.
    """

    def __init__(self, data: TrainingData) -> None:
        train, scale = data.train, data.train.scale
        self.stars = data.tensor((np.array(scale.levels) - (scale.low + scale.high) / 2) / scale.star, torch.float32)
        self.histograms = data.tensor(np.zeros((train.n_users, len(scale.levels))), torch.float32)
        places = data.tensor(train.users, torch.int64), data.tensor(scale.level_of(train.values))
        self.histograms.index_put_(places, self.histograms.new_ones(()), accumulate=True)
        raw = raw_features(self.histograms, self.stars)
        self.mean, self.spread = raw.mean(0), raw.std(0, correction=0).clamp(min=0.1)
        self.features = (raw - self.mean) / self.spread

    def of(self, histograms: Tensor) -> Tensor:
        """The features of users who gave each level so many times."""
        return (raw_features(histograms, self.stars) - self.mean) / self.spread


def raw_features(histograms: Tensor, stars: Tensor) -> Tensor:
    """``stars`` holds each level's distance from the middle of the scale. A user without ratings gets zeros."""
    counts = histograms.T.contiguous()  # sums over a few long rows are faster than over many short ones
    stars = stars[:, None]
    total = counts.sum(0)
    shares = counts / total.clamp(min=1)
    at_most = counts.cumsum(0)

    def ranked(rank: Tensor | int) -> Tensor:
        return stars[0] + (stars.diff(dim=0) * (at_most[:-1] < rank)).sum(0)

    low, high = (shares * (stars < 0)).sum(0), (shares * (stars > 0)).sum(0)
    entropy = -(shares * shares.clamp(min=1e-9).log()).sum(0)
    median = (ranked(total / 2) + ranked((total + 1) / 2)) / 2
    summary = [total.log1p(), low, high, entropy, median, ranked(total), ranked(1), (shares * stars).sum(0)]
    return (torch.cat([counts.log1p(), shares, torch.stack(summary)]) * (total > 0)).T.contiguous()
