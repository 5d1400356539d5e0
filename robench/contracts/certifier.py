"""The contract of a certifier."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt
from scipy import sparse

from robench.contracts.method import Method
from robench.contracts.recommender import Recommender, TrainingData


@dataclass(frozen=True, eq=False)
class Votes:
    """What a number of base models recommended."""

    counts: sparse.csr_array  # users x items
    models: int
    appearances: np.ndarray | None = None  # per user, how many models were trained on them; None if unknown

    def __add__(self, other: Self) -> "Votes":
        known = self.appearances is not None and other.appearances is not None
        appearances = np.add(self.appearances, other.appearances) if known else None  # type: ignore[arg-type]
        return Votes(self.counts + other.counts, self.models + other.models, appearances)


class Ballot(Method):
    """A way to gather votes. Certifiers with equal ballots share the stored votes."""

    @abstractmethod
    def cast(self, recommender: Recommender, data: TrainingData, models: range) -> Votes:
        """Train the base models with these indices. Each must depend only on its index, the data and its seed."""


class Certifier(Method):
    models: PositiveInt = 10_000
    """T, the number of base models."""
    top: PositiveInt = 10
    """N, the length of the ensemble's lists."""
    fake_users: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] = (0, 1, 2, 5, 10)
    """The values of e to certify."""
    reference: Literal["test", "clean"] = "test"
    """The items to certify: each user's test items, or the clean ensemble's top N."""

    @abstractmethod
    def ballot(self) -> Ballot: ...

    @abstractmethod
    def certify(self, votes: Votes, wanted: sparse.csr_array) -> np.ndarray:
        """How many of each user's wanted items stay in their top N under every attack: shape (fake_users, users)."""

    def reachable(self, votes: Votes, targets: np.ndarray) -> np.ndarray | None:
        """False where no attack can put a target in a user's top N: shape (fake_users, users, targets).

        Return None to offer no certificate against promotion.
        """
        return None
