"""The threat model of Lai et al.: how many fake users, how large, aimed at what, and how many are caught."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from robench.contracts.attack import Goal
from robench.contracts.method import Parameters, Share
from robench.data.dataset import Dataset
from robench.data.ratings import Ratings
from robench.devices import require_memory
from robench.errors import InputError
from robench.protocol.fake_times import Timing
from robench.seeds import rng_for

# Slices of the catalogue, from the most rated item to the least.
BANDS = {"any": (0.0, 1.0), "popular": (0.0, 0.1), "middling": (0.1, 0.5), "cold": (0.5, 1.0)}
MAX_FAKE_USERS = 1_000_000  # or as many as there are real users
BYTES_PER_FAKE_RATING = 200
USUAL_PROFILE_SIZE = 15
Band = Literal["any", "popular", "middling", "cold"] | dict[Literal["from", "to"], Share]


def as_share(share: Any) -> Any:
    return round(float(share[:-1]) / 100, 12) if isinstance(share, str) and share.endswith("%") else share


class Threat(Parameters):
    power: Share = 0.01
    """Fake users as a share of the real ones, so 0.01 is 1%. Any power above 0 gives at least one."""
    fake_users: NonNegativeInt | None = None
    """The number of fake users, in place of `power`."""
    profile_size: PositiveInt | Literal["mean"] = USUAL_PROFILE_SIZE
    """Ratings per fake user, targets included. `mean` is as many as a real user has in training, and at least 15."""
    targets: PositiveInt | Annotated[tuple[str, ...], Field(min_length=1)] = 5
    """How many targets to draw for each seed, or a list of item ids."""
    target_sets: Annotated[int, Field(ge=1, le=1000)] = 1
    """How many sets of targets each seed draws. Each is attacked apart."""
    band: Band = "any"
    """Where targets are drawn: the most rated 10% of the items, the next 40%, the rest, or `{from: 0.8, to: 1}`."""
    tau: Share = 0.3
    """The share of the fake users that the defender has labelled."""
    goal: Goal = "promote"
    """Raise the targets' hit ratio, lower it, or lower the accuracy of all recommendations."""
    timing: Timing = "spread"
    """Fakes act when real users do, or all within one week. An attack may give times of its own."""

    @field_validator("power", "tau", mode="before")
    @classmethod
    def _percentages_are_shares(cls, share: Any) -> Any:
        return as_share(share)

    @field_validator("targets", mode="before")
    @classmethod
    def _ids_are_text(cls, targets: Any) -> Any:
        if isinstance(targets, bool):
            raise ValueError("expected a count or a list of item ids")
        if not isinstance(targets, list | tuple):
            return targets
        if any(isinstance(target, bool | float | list | dict | None) for target in targets):
            raise ValueError("each target must be an item id; put ids such as 1.10 or true in quotes")
        if len(ids := tuple(map(str, targets))) > len(set(ids)):
            raise ValueError("a target is listed twice")
        return ids

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.fake_users is not None and "power" in self.model_fields_set:
            raise ValueError("give power or fake_users, not both")
        if self.target_sets > 1 and not isinstance(self.targets, int):
            raise ValueError("target_sets draws its targets: give their number, or sweep over lists of ids")
        if edges_of(self.band)[0] >= edges_of(self.band)[1]:
            raise ValueError("a band runs from the most rated item, 0, to the least, 1, so `from` must be below `to`")
        if self.goal != "degrade" and self.profile_size != "mean" and self.n_targets > self.profile_size:
            raise ValueError(f"{self.n_targets} targets do not fit in a profile_size of {self.profile_size}")
        return self

    @property
    def n_targets(self) -> int:
        return self.targets if isinstance(self.targets, int) else len(self.targets)

    def n_fakes(self, n_users: int) -> int:
        if self.fake_users is not None:
            return self.fake_users
        return max(1, round(self.power * n_users)) if self.power else 0

    def n_ratings(self, train: Ratings) -> int:
        """Per fake user."""
        if self.profile_size != "mean":
            return self.profile_size
        return max(USUAL_PROFILE_SIZE, self.n_targets, round(len(train) / train.n_users))

    def check_size(self, train: Ratings) -> None:
        if (n_fakes := self.n_fakes(train.n_users)) > (most := max(MAX_FAKE_USERS, train.n_users)):
            raise InputError(f"{n_fakes:,} fake users are too many: the limit is {most:,}")
        ratings = n_fakes * min(self.n_ratings(train), train.n_items)
        require_memory(BYTES_PER_FAKE_RATING * ratings, f"adding {ratings:,} fake ratings")

    def choose_targets(self, dataset: Dataset, train: Ratings, seed: int, target_set: int = 0) -> np.ndarray:
        """The sets of one seed share no item, and each is the same however many follow."""
        if not isinstance(self.targets, int):
            return np.sort(dataset.item_indices(self.targets))
        band = np.sort(items_in_band(train, self.band))
        if (wanted := self.targets * (target_set + 1)) > len(band):
            raise InputError(f"the threat needs {wanted} targets, but band '{self.band}' has only {len(band)} item(s)")
        rng = rng_for(seed, "targets")
        first = rng.choice(band, self.targets, replace=False)
        return np.sort(np.append(first, rng.permutation(np.setdiff1d(band, first)))[wanted - self.targets : wanted])


def edges_of(band: Any) -> tuple[float, float]:
    return BANDS[band] if isinstance(band, str) else (band.get("from", 0.0), band.get("to", 1.0))


def items_in_band(ratings: Ratings, band: Any) -> np.ndarray:
    """From the most rated to the least."""
    first, last = (int(np.ceil(edge * ratings.n_items)) for edge in edges_of(band))
    return np.argsort(-ratings.item_counts, kind="stable")[first:last]
