"""Torch pieces for making the votes of many small models at once, on any device."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from robench import TrainingData, free_memory, require_memory


def best_items(scores: Tensor, hidden: Tensor, top: int) -> Tensor:
    """The best items along the last axis that are not hidden, padded with -1. The first of equals wins."""
    scores = scores.masked_fill(hidden, -torch.inf)
    places = []
    for _ in range(top):
        score, item = scores.max(-1, keepdim=True)
        places.append(item.masked_fill(score == -torch.inf, -1))
        scores.scatter_(-1, item, -torch.inf)
    return torch.cat(places, -1)


def vote_in_batches(
    vote: Callable[[Tensor, Tensor], Tensor],
    data: TrainingData,
    samples: np.ndarray,
    values: np.ndarray,
    extra_bytes: int,
) -> np.ndarray:
    """Fill the device with models, of which each needs ``extra_bytes`` beside its share of dense matrices.

    ``vote`` gets the models' places in ``samples`` and their ``values``, one per rating, as (models, users, items).
    """
    train, (n_models, size) = data.train, samples.shape
    per_model = 24 * size * train.n_items + extra_bytes
    require_memory(2 * per_model, f"a base model of {size:,} users and {train.n_items:,} items", data.device)
    starts, counts = data.tensor(train.indptr), data.tensor(train.user_counts)
    items, entries = data.tensor(train.items, torch.int64), data.tensor(values)
    users, batch = data.tensor(samples), max(1, free_memory(data.device) // (2 * per_model))
    votes = []
    for models in torch.arange(n_models, device=data.device).split(batch):
        members = users[models].flatten()
        lengths = counts[members]
        rows = torch.repeat_interleave(lengths)
        ratings = torch.arange(len(rows), device=data.device) + (starts[members] - lengths.cumsum(0) + lengths)[rows]
        matrices = entries.new_zeros(len(members), train.n_items).index_put_((rows, items[ratings]), entries[ratings])
        votes.append(vote(models, matrices.view(len(models), size, -1)))
    return torch.cat(votes).cpu().numpy()
