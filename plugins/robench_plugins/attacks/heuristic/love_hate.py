"""The love/hate attack."""

from typing import ClassVar

from robench import Attack, AttackContext, Goal, Profiles


class LoveHate(Attack):
    """Mobasher, Burke, Bhaumik and Williams, "Toward Trustworthy Recommender Systems", ACM TOIT 2007.

    Uniform fillers get the end of the scale that the targets do not. The paper only demotes with it.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")
    needs_ratings: ClassVar[bool] = True

    def craft(self, context: AttackContext) -> Profiles:
        scale = context.train.scale
        return context.profiles(context.random_fillers(), scale.low + scale.high - context.target_rating)
