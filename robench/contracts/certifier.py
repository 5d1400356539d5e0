"""The contracts of a certifier: of a system as it is served, or of a voting ensemble."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt
from scipy import sparse

from robench.contracts.method import Method
from robench.contracts.recommender import Recommender, TrainingData
from robench.contracts.system import System


@dataclass(frozen=True, eq=False)
class Votes:
    """What a number of base models recommended."""

    counts: sparse.csr_array  # users x items
    models: int
    appearances: np.ndarray | None = None  # per user, how many models were trained on them; None if unknown

    def __add__(self, other: Self) -> Votes:
        known = self.appearances is not None and other.appearances is not None
        appearances = np.add(self.appearances, other.appearances) if known else None  # type: ignore[arg-type]
        return Votes(self.counts + other.counts, self.models + other.models, appearances)


class Ballot(Method):
    """A way to gather votes. Certifiers with equal ballots share the stored votes."""

    @abstractmethod
    def cast(self, recommender: Recommender, data: TrainingData, models: range) -> Votes:
        """Train the base models with these indices. Each must depend only on its index, the data and its seed."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """What no attack can do to the top-N lists. Each function takes rising numbers of fake users last."""

    kept: Callable[[sparse.csr_array, Sequence[int]], np.ndarray] | None = None
    """From each user's wanted items to how many of them stay in the list: shape (fake_users, users)."""
    reachable: Callable[[np.ndarray, Sequence[int]], np.ndarray | None] | None = None
    """From targets to a mask that is false where one cannot enter a list: shape (fake_users, users, targets)."""


class BaseCertifier(Method):
    """Subclass ``SystemCertifier`` or ``Certifier``."""

    holds_for: ClassVar[str]
    """The model that its bounds are about, in words. It is printed beside them."""

    top: PositiveInt = 10
    """N, the length of the lists."""
    fake_users: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)] = (0, 1, 2, 5, 10)
    """The values of e to certify."""
    reference: Literal["test", "clean"] = "test"
    """The items to certify: each user's test items, or their top N on the clean log."""


class SystemCertifier(BaseCertifier):
    """It certifies a recommender with its defense, from the clean log."""

    holds_for: ClassVar[str] = "the system as served"

    @abstractmethod
    def why_not(self, system: System) -> str:
        """Empty if it can certify this system."""

    @abstractmethod
    def certificate(self, system: System, data: TrainingData) -> Certificate:
        """The lists leave out what a user has rated in training or validation."""


class Certifier(BaseCertifier):
    """It certifies the vote of many base models, which may be any recommender."""

    holds_for: ClassVar[str] = "the voting ensemble"

    models: PositiveInt = 10_000
    """T, the number of base models."""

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

    def certificate(self, votes: Votes) -> Certificate:
        def against(fake_users: Sequence[int]) -> Certifier:
            return self.model_copy(update={"fake_users": tuple(fake_users)})

        return Certificate(
            lambda wanted, fake_users: against(fake_users).certify(votes, wanted),
            lambda targets, fake_users: against(fake_users).reachable(votes, targets),
        )
