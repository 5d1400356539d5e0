"""Torch pieces for making the votes of many small models at once, on any device."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from robench import TrainingData, free_memory, require_memory
from robench_plugins.recommenders.histories import Histories

# SplitMix64's constants, as the signed integers with the same bits.
STRIDE, FIRST_MIXER, SECOND_MIXER = (
    bits - 2**64 for bits in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def random_bits(seeds: Tensor, places: Tensor) -> Tensor:
    """The compiled ``random_bits``, in signed integers."""

    def folded(bits: Tensor, shift: int) -> Tensor:
        return bits ^ (bits >> shift & 2 ** (64 - shift) - 1)

    return folded(folded(folded(seeds + (places + 1) * STRIDE, 30) * FIRST_MIXER, 27) * SECOND_MIXER, 31)


class DenseRows(Histories):
    """Users' rows of a matrix that has one value per training rating."""

    def __init__(self, data: TrainingData, values: np.ndarray) -> None:
        super().__init__(data)
        self.values, self.n_items = data.tensor(values), data.train.n_items

    def __call__(self, users: Tensor) -> Tensor:
        owners, at = self.rows_of(users)
        return self.values.new_zeros(len(users), self.n_items).index_put_((owners, self.items[at]), self.values[at])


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
    score: Callable[[Tensor, Tensor], Tensor],
    model_bytes: Callable[[int], int],
    data: TrainingData,
    values: np.ndarray,
    samples: np.ndarray,
    top: int,
) -> np.ndarray:
    """Train as many models at once as the device holds, given what one needs for a number of items.

    ``score`` gets the models' places in ``samples`` and their ratings' nonzero ``values``, and returns scores. Both
    have shape (models, users, items), where a model's own items come first and are followed by unrated padding.
    """
    train, size = data.train, samples.shape[1]
    most_items = min(train.n_items, int(train.user_counts[samples].sum(1).max()))
    per_model = 16 * (size + 1) * train.n_items + model_bytes(most_items)
    require_memory(2 * per_model, f"a base model of {size:,} users and {train.n_items:,} items", data.device)
    rows, users = DenseRows(data, values), data.tensor(samples)
    votes = []
    for models in torch.arange(len(samples), device=data.device).split(free_memory(data.device) // (2 * per_model)):
        matrices = rows(users[models].flatten()).view(len(models), size, -1)
        absent, catalogue = (~matrices.any(1, keepdim=True)).sort(stable=True)
        width = max(1, int((~absent).sum(2).max()))
        absent, catalogue = absent[..., :width], catalogue[..., :width].expand(-1, size, -1)
        matrices = matrices.gather(2, catalogue)
        best = best_items(score(models, matrices), matrices.bool() | absent, top)
        votes.append(catalogue.gather(2, best.clamp(min=0)).masked_fill_(best < 0, -1).int())
    return torch.cat(votes).cpu().numpy()
