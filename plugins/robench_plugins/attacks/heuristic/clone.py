"""Copies of real users."""

from typing import ClassVar

from robench import Attack, AttackContext, Goal, Profiles
from robench_plugins.attacks.copies import copies, in_turn, ordinary_users


class Clone(Attack):
    """Each fake copies the ratings of a different real user, and adds the targets. Fan, Derr, Zhao, Ma, Liu, Wang, Tang
    and Li copy users too, from another site, in "Attacking Black-box Recommendations via Copying Cross-domain User
    Profiles", ICDE 2021.

    The users are drawn from those whose whole history fits in a profile and fills half of it. If there are too few, the
    nearest in length join them, and a longer history is cut at random. Nobody is copied twice until all have been.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    def craft(self, context: AttackContext) -> Profiles:
        return copies(context, in_turn(context, ordinary_users(context)), context.n_fillers)
