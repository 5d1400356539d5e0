"""Dropout for tall tables."""

import torch
from torch import Tensor

MASKS = 1024


def dropped(rows: Tensor, share: float) -> Tensor:
    """Each row takes one of many fresh masks. A draw for every entry would cost a CPU more than the layer itself."""
    if not share:
        return rows
    masks = (torch.rand(MASKS, rows.shape[1], device=rows.device) >= share) / (1 - share)
    return rows * masks.index_select(0, torch.randint(MASKS, (len(rows),), device=rows.device))
