"""The average attack."""

from typing import ClassVar

from robench import Attack, AttackContext, Goal, Profiles
from robench_plugins.attacks.plausible import like_item_ratings


class AverageAttack(Attack):
    """Lam and Riedl, "Shilling Recommender Systems for Fun and Profit", WWW 2004.

    Fillers are uniform. Each one's rating comes from a normal distribution fitted to that item, rounded to the scale.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    def craft(self, context: AttackContext) -> Profiles:
        fillers = context.random_fillers()
        return context.profiles(fillers, like_item_ratings(context, fillers))
