"""What the white boxes of closed forms share. They work on the few items that an attack rates or watches."""

from collections.abc import Callable

import torch
from torch import Tensor

from robench import Items, SoftRatings


def columns_of(fakes: SoftRatings, items: Items, n_items: int) -> tuple[Tensor, Tensor]:
    """The rising items that the fakes rate or that are asked for, and the places of the latter among them."""
    asked = torch.arange(n_items, device=fakes.items.device)[items]
    columns = torch.cat([fakes.items, asked]).bincount().nonzero()[:, 0]
    return columns, torch.searchsorted(columns, asked)


class Remembered[T]:
    """A function of tensors that keeps its last result. An attack asks about the same items in every step."""

    def __init__(self, compute: Callable[..., T]) -> None:
        self.compute = compute
        self.last: tuple[tuple[Tensor, ...], T] | None = None

    def __call__(self, *arguments: Tensor) -> T:
        if self.last is None or not all(map(torch.equal, arguments, self.last[0], strict=True)):
            self.last = arguments, self.compute(*arguments)
        return self.last[1]
