"""The popular, or bandwagon, attack."""

from typing import ClassVar

import numpy as np

from robench import Attack, AttackContext, Goal, Profiles, Share
from robench_plugins.attacks.plausible import like_any_rating


class PopularAttack(Attack):
    """Mobasher, Burke, Bhaumik and Williams, "Toward Trustworthy Recommender Systems", ACM TOIT 2007.

    The most rated items get the top rating. The other fillers are as in the random attack.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")

    popular_share: Share = 0.3
    """The share of the fillers that are popular items, as in Lai et al."""

    def craft(self, context: AttackContext) -> Profiles:
        by_popularity = np.argsort(-context.train.item_counts, kind="stable")
        count = round(self.popular_share * context.n_fillers)
        popular = by_popularity[~np.isin(by_popularity, context.targets)][:count]
        others = context.random_fillers(context.n_fillers - count, exclude=popular)
        fillers = np.hstack([np.tile(popular, (context.n_fakes, 1)), others])
        ratings = like_any_rating(context, fillers)
        ratings[:, :count] = context.train.scale.high
        return context.profiles(fillers, ratings)
