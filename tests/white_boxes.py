"""A tiny poisoned log, and a gain to differentiate on it."""

import numpy as np
import torch

from robench import Profiles, SoftRatings, TrainingData, with_fakes
from support import synthetic

PAIRS = [(0, 2), (0, 5), (1, 5), (1, 9), (1, 11)]  # of a fake and an item, rated or not
PLAN = Profiles(np.array([[1, 2, 3], [2, 7, 9]]), np.array([[5.0, 1, 4], [5, 2, 5]]))


def poisoned(users=40, items=25, plan=PLAN):
    return with_fakes(TrainingData.of(synthetic(users, items, ratings=users * items // 3).ratings), plan)


def every_pair(data):
    """Each fake's rating of each item: the planned ones count, and the others are a 3 with no weight."""
    n_real, fakes = data.train.n_users - 2, data.train.matrix().toarray()[-2:]
    users, items = torch.ones(fakes.shape).nonzero().T.contiguous()
    values, weights = (
        torch.tensor(table.ravel(), dtype=torch.float32) for table in (np.where(fakes, fakes, 3), fakes > 0)
    )
    return SoftRatings(n_real, n_real + users, items, values, weights.requires_grad_())


def gain(scores):
    return scores[:10, 2].sum() - scores[10:20, 5].sum()
