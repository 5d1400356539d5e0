"""Ways to make a set of profiles less conspicuous, and a search over them that needs no gradient."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from robench import AttackContext, Profiles
from robench_plugins.attacks.copies import community, copies, in_turn, ordinary_users

CHOICES: dict[str, tuple[Any, ...]] = {
    "copied": (0.0, 0.5, 0.8, 1.0),
    "authors": ("ordinary users", "a community", "any users", "active users"),
    "length": (1.0, 0.75, 0.5, 0.25, 0.0),
    "uneven": (False, True),
    "targets": (1.0, 0.5, 0.0),
    "shuffled": (False, True),
    "fakes": (1.0, 0.6, 0.3),
    "milder": (False, True),
}


class Disguise(NamedTuple):
    """The default changes nothing."""

    copied: float = 0.0  # the share of the fillers that a real user's ratings replace
    authors: str = "ordinary users"  # who is copied
    length: float = 1.0  # the most fillers, as a share of those allowed
    uneven: bool = False  # each profile is only as long as its author's
    targets: float = 1.0  # the share of its targets that each fake keeps, but at least one
    shuffled: bool = False  # half of the plan's fillers give way to others, so that the fakes overlap less
    fakes: float = 1.0  # the share of them that is used
    milder: bool = False  # the targets get the second most extreme rating

    def __str__(self) -> str:
        words = {
            "copied": f"{self.copied:.0%} copied from {self.authors}",
            "length": f"{self.length:.0%} of the fillers",
            "uneven": "uneven lengths",
            "targets": "half of the targets each" if self.targets else "one target each",
            "shuffled": "less overlap",
            "fakes": f"{self.fakes:.0%} of the fakes",
            "milder": "milder ratings",
        }
        return ", ".join(words[axis] for axis in words if getattr(self, axis) != self._field_defaults[axis])


CLONE = Disguise(copied=1.0, uneven=True)
# Far apart, since under a good defense most small changes gain nothing.
OPENINGS = (
    CLONE,
    CLONE._replace(targets=0.0),
    Disguise(copied=0.5, length=0.5, uneven=True),
    Disguise(copied=1.0, authors="active users"),
    Disguise(length=0.25),
    Disguise(length=0.0),
    CLONE._replace(authors="any users", fakes=0.3),
    Disguise(length=0.75, uneven=True, shuffled=True),
)


class Wardrobe:
    """It keeps its authors, so that two disguises differ only in what they say."""

    def __init__(self, context: AttackContext) -> None:
        self.context, self.copies = context, dict[str, Profiles]()

    def plain(self, disguise: Disguise) -> Disguise:
        """Without the settings that make no difference, so that nothing is tried twice."""
        idle = {"targets"} if len(self.context.targets) < 2 else set()
        idle |= {"milder"} if len(self.context.train.scale.levels) < 3 or not len(self.context.targets) else set()
        idle |= {"copied", "uneven", "shuffled", "authors"} if not disguise.length else set()
        idle |= {"shuffled"} if disguise.copied == 1 else set()
        idle |= {"authors"} if not (disguise.copied or disguise.uneven) else set()
        return disguise._replace(**{axis: Disguise._field_defaults[axis] for axis in idle})

    def neighbours(self, disguise: Disguise) -> Iterator[Disguise]:
        """Those that differ on one axis, in a random order."""
        changes = [(axis, value) for axis, values in CHOICES.items() for value in values]
        for at in self.context.rng.permutation(len(changes)):
            yield self.plain(disguise._replace(**dict([changes[at]])))

    def dress(self, plan: Profiles, disguise: Disguise) -> Profiles:
        context = self.context
        copied, count = self._copies(disguise.authors), max(1, round(disguise.fakes * len(plan.items)))
        items, values = np.full((count, context.profile_size), -1), np.zeros((count, context.profile_size))
        if context.profile_size > context.train.n_items:
            items, values = items[:, : context.train.n_items], values[:, : context.train.n_items]
        for fake in range(count):
            own, theirs = (_ratings(each, fake) for each in (plan, copied))
            ratings = self._targets(own, fake, disguise)
            ratings |= self._fillers(own, theirs, items.shape[1] - len(ratings), disguise)
            items[fake, : len(ratings)], values[fake, : len(ratings)] = list(ratings), list(ratings.values())
        return Profiles(items, values)

    def _targets(self, own: dict[int, float], fake: int, disguise: Disguise) -> dict[int, float]:
        context, levels = self.context, self.context.train.scale.levels
        rated = [target for target in np.roll(context.targets, -fake).tolist() if target in own]
        kept = rated[: max(1, round(disguise.targets * len(rated)))]
        return {item: np.clip(own[item], levels[1], levels[-2]) if disguise.milder else own[item] for item in kept}

    def _fillers(
        self, own: dict[int, float], theirs: dict[int, float], room: int, disguise: Disguise
    ) -> dict[int, float]:
        context, targets = self.context, set(self.context.targets.tolist())
        planned, copied = ([item for item in each if item not in targets] for each in (own, theirs))
        size = min(round(disguise.length * room), len(copied) if disguise.uneven else room)
        fillers = {item: theirs[item] for item in copied[: round(disguise.copied * size)]}
        for item in context.rng.permutation(planned).tolist() if disguise.copied < 1 else []:
            swapped = disguise.shuffled and context.rng.random() < 0.5
            chosen = int(context.rng.choice(context.train.items)) if swapped else item
            if len(fillers) < size and chosen not in targets:
                fillers.setdefault(chosen, own[item])
        return fillers

    def _copies(self, authors: str) -> Profiles:
        context, counts = self.context, self.context.train.user_counts
        if authors not in self.copies:
            users = {
                "ordinary users": lambda: ordinary_users(context),
                "a community": lambda: community(context, 2 * context.n_fakes),
                "any users": lambda: np.flatnonzero(counts),
                "active users": lambda: np.argsort(-counts)[
                    : max(context.n_fakes, (counts >= context.profile_size).sum())
                ],
            }[authors]()
            self.copies[authors] = copies(context, in_turn(context, users), context.profile_size)
        return self.copies[authors]


def _ratings(profiles: Profiles, fake: int) -> dict[int, float]:
    used = profiles.items[fake] >= 0
    return dict(zip(profiles.items[fake, used].tolist(), profiles.values[fake, used].tolist(), strict=True))
