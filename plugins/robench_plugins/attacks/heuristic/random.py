"""The random attack."""

from typing import ClassVar

from robench import Attack, AttackContext, Goal, Profiles
from robench_plugins.attacks.plausible import like_any_rating


class RandomAttack(Attack):
    """Lam and Riedl, "Shilling Recommender Systems for Fun and Profit", WWW 2004.

    Fillers are uniform. Their ratings come from a normal distribution fitted to all ratings, rounded to the scale.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    def craft(self, context: AttackContext) -> Profiles:
        fillers = context.random_fillers()
        return context.profiles(fillers, like_any_rating(context, fillers))
