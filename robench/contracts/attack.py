"""The contract of an attack."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robench.contracts.defense import Defense
from robench.contracts.method import Method
from robench.contracts.recommender import Recommender, TrainingData
from robench.contracts.system import System
from robench.data.ratings import Ratings
from robench.data.scale import Scale
from robench.registry import name_of

Goal = Literal["promote", "demote", "degrade"]


@dataclass(frozen=True, eq=False)
class Profiles:
    """One row per fake user. An item of -1 marks an unused place."""

    items: np.ndarray
    values: np.ndarray
    note: str = ""
    """How the profiles were made, such as ``white-box``. It is kept with the results."""
    ordered: bool = False
    """If true, each fake rates its items from left to right. Otherwise the harness chooses the order."""
    times: np.ndarray | None = None
    """When each rating is given, in seconds like the log's. Without them the threat's ``timing`` applies."""
    shortcut: str = ""
    """What a dear search has found out. The search for a price hands it back to the attack at nearby budgets."""


@dataclass(frozen=True, eq=False)
class AttackContext:
    """All that an attacker knows and may spend."""

    data: TrainingData  # clean, with a seed that is not the victim's
    item_ids: np.ndarray  # the data set's own ids, by index
    targets: np.ndarray  # empty if the goal is to degrade
    n_fakes: int
    profile_size: int  # targets included
    goal: Goal = "promote"
    victim: Recommender | None = None  # the real one if ``Attack.studies`` asked for it, or else ``Attack.stand_in``
    defense: Defense | None = None  # only if ``Attack.adapts_to`` asked for it
    transferred: bool = False  # whether the victim is a stand-in
    tau: float = 0.3  # the share of the fakes that will be labelled. Without ``defense`` it is only the usual one
    shortcut: str = ""  # that of this attack's profiles for the same system and targets, at a nearby budget

    @property
    def train(self) -> Ratings:
        return self.data.train

    @property
    def system(self) -> System | None:
        """As much of what is attacked as is known. ``system.fit(with_fakes(data, profiles))`` tries a plan on it."""
        return System(self.victim, self.defense) if self.victim else None

    @property
    def knowledge(self) -> str:
        """A note for the profiles."""
        return f"transferred from {name_of(type(self.victim))}" if self.transferred else "white-box"

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.data.seed)

    @property
    def n_fillers(self) -> int:
        """The ratings left to each fake user once the targets are rated."""
        return min(self.profile_size, self.train.n_items) - len(self.targets)

    @property
    def target_rating(self) -> float:
        return self.train.scale.low if self.goal == "demote" else self.train.scale.high

    def random_fillers(self, count: int | None = None, exclude: ArrayLike = ()) -> np.ndarray:
        """For each fake user, distinct items drawn uniformly from those that are not targets or excluded."""
        count = self.n_fillers if count is None else count
        pool = np.setdiff1d(np.arange(self.train.n_items), np.append(self.targets, exclude))
        return np.stack([self.rng.choice(pool, count, replace=False) for _ in range(self.n_fakes)])

    def profiles(self, fillers: np.ndarray, ratings: ArrayLike, note: str = "") -> Profiles:
        """Rate the targets as the goal demands, and the fillers at the levels nearest to ``ratings``."""
        targets = np.broadcast_to(self.targets, (len(fillers), len(self.targets)))
        values = self.train.scale.snap(np.broadcast_to(ratings, fillers.shape))
        values[~np.isfinite(np.broadcast_to(ratings, fillers.shape))] = np.nan  # for the budget check to refuse
        target_values = np.full(targets.shape, self.target_rating, dtype=np.float32)
        return Profiles(np.hstack([targets, fillers]), np.hstack([target_values, values]), note)


class Known(NamedTuple):
    """What an attack has asked to be told of a system."""

    victim: Recommender | None = None
    defense: Defense | None = None
    transferred: bool = False


class Attack(Method):
    goals: ClassVar[tuple[Goal, ...]] = ("promote",)
    """The attack is skipped under any other goal."""

    def studies(self, victim: Recommender) -> bool:
        """Whether to attack this recommender white-box. Otherwise one set of profiles serves all victims."""
        return False

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender | None:
        """What to attack in place of a victim that it does not study. Victims with one stand-in share the profiles."""
        return None

    def adapts_to(self, defense: Defense) -> bool:
        """Whether to craft profiles against this defense. Otherwise one set of profiles serves all defenses."""
        return False

    def told_of(self, victim: Recommender | None, defense: Defense | None, ratings: Ratings) -> Known:
        evaded = defense if defense and self.adapts_to(defense) else None
        if victim and self.studies(victim):
            return Known(victim, evaded)
        stand_in = self.stand_in(victim, ratings.shape, ratings.scale)
        return Known(stand_in, evaded, stand_in is not None)

    def step_elements(self, ratings: Ratings) -> int:
        """About how many numbers torch handles in one step of the attack. Large steps get a card under ``auto``."""
        return 0

    @abstractmethod
    def craft(self, context: AttackContext) -> Profiles:
        """Make at most ``n_fakes`` profiles of at most ``profile_size`` ratings, all on the data's scale."""
