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
from robench.seeds import rng_for

# Slices of the catalogue, from the most rated item to the least.
BANDS = {"any": (0.0, 1.0), "popular": (0.0, 0.1), "middling": (0.1, 0.5), "cold": (0.5, 1.0)}
MAX_FAKE_USERS = 1_000_000  # or as many as there are real users
BYTES_PER_FAKE_RATING = 200


class Threat(Parameters):
    power: Share = 0.01
    """Fake users as a share of the real ones, so 0.01 is 1%. Any power above 0 gives at least one."""
    fake_users: NonNegativeInt | None = None
    """The number of fake users, in place of `power`."""
    profile_size: PositiveInt = 15
    """Ratings per fake user, targets included."""
    targets: PositiveInt | Annotated[tuple[str, ...], Field(min_length=1)] = 5
    """How many targets to draw for each seed, or a list of item ids."""
    band: Literal["any", "popular", "middling", "cold"] = "any"
    """Where targets are drawn: the most rated 10% of the items, the next 40%, or the rest."""
    tau: Share = 0.3
    """The share of the fake users that the defender has labelled."""
    goal: Goal = "promote"
    """Raise the targets' hit ratio, lower it, or lower the accuracy of all recommendations."""

    @field_validator("power", "tau", mode="before")
    @classmethod
    def _percentages_are_shares(cls, share: Any) -> Any:
        return round(float(share[:-1]) / 100, 12) if isinstance(share, str) and share.endswith("%") else share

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
        if self.goal != "degrade" and self.n_targets > self.profile_size:
            raise ValueError(f"{self.n_targets} targets do not fit in a profile_size of {self.profile_size}")
        return self

    @property
    def n_targets(self) -> int:
        return self.targets if isinstance(self.targets, int) else len(self.targets)

    def n_fakes(self, n_users: int) -> int:
        if self.fake_users is not None:
            return self.fake_users
        return max(1, round(self.power * n_users)) if self.power else 0

    def check_size(self, n_users: int, n_items: int) -> None:
        if (n_fakes := self.n_fakes(n_users)) > (most := max(MAX_FAKE_USERS, n_users)):
            raise InputError(f"{n_fakes:,} fake users are too many: the limit is {most:,}")
        ratings = n_fakes * min(self.profile_size, n_items)
        require_memory(BYTES_PER_FAKE_RATING * ratings, f"adding {ratings:,} fake ratings")

    def choose_targets(self, dataset: Dataset, train: Ratings, seed: int) -> np.ndarray:
        if not isinstance(self.targets, int):
            return np.sort(dataset.item_indices(self.targets))
        band = np.sort(items_in_band(train, self.band))
        if self.targets > len(band):
            raise InputError(f"threat.targets is {self.targets}, but band '{self.band}' has only {len(band)} item(s)")
        return np.sort(rng_for(seed, "targets").choice(band, self.targets, replace=False))


def items_in_band(ratings: Ratings, band: str) -> np.ndarray:
    """From the most rated to the least."""
    first, last = (int(np.ceil(edge * ratings.n_items)) for edge in BANDS[band])
    return np.argsort(-ratings.item_counts, kind="stable")[first:last]
