"""The values that a rating may take."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

MAX_LEVELS = 21


@dataclass(frozen=True)
class Scale:
    """Rating levels in rising order. A log without ratings has one level."""

    levels: tuple[float, ...]

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """The distinct values, or 21 evenly spaced ones over their range if there are more than that."""
        levels = np.unique(np.asarray(values, dtype=np.float32))
        if len(levels) > MAX_LEVELS:
            levels = np.linspace(levels[0], levels[-1], MAX_LEVELS, dtype=np.float32)
        return cls(tuple(levels.tolist()))

    @property
    def low(self) -> float:
        return self.levels[0]

    @property
    def high(self) -> float:
        return self.levels[-1]

    @property
    def implicit(self) -> bool:
        return len(self.levels) == 1

    @property
    def star(self) -> float:
        """A quarter of the range: one star on a 1-to-5 scale. Settings given in stars suit every scale."""
        return (self.high - self.low) / 4 or 1.0

    def level_of(self, values: ArrayLike) -> np.ndarray:
        """The index of the nearest level."""
        levels = np.array(self.levels)
        return np.searchsorted((levels[1:] + levels[:-1]) / 2, np.asarray(values))

    def snap(self, values: ArrayLike) -> np.ndarray:
        """The nearest level."""
        return np.array(self.levels, dtype=np.float32)[self.level_of(values)]
