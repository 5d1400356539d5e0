"""Lists from dense scores, on any device."""

import torch
from torch import Tensor


def best_items(scores: Tensor, hidden: Tensor, top: int) -> Tensor:
    """The best items along the last axis that are not hidden, padded with -1. The first of equals wins."""
    scores = scores.masked_fill(hidden, -torch.inf)
    places = []
    for _ in range(top):
        score, item = scores.max(-1, keepdim=True)
        places.append(item.masked_fill(score == -torch.inf, -1))
        scores.scatter_(-1, item, -torch.inf)
    return torch.cat(places, -1)
