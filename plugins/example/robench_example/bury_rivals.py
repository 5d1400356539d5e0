"""A complete attack."""

import numpy as np

from robench import Attack, AttackContext, Profiles


class BuryRivals(Attack):
    """Every fake user gives the lowest rating to the items with the best mean ratings."""

    needs_ratings = True

    def craft(self, context: AttackContext) -> Profiles:
        best_first = np.argsort(-context.train.item_means, kind="stable")
        rivals = best_first[~np.isin(best_first, context.targets)][: context.n_fillers]
        return context.profiles(np.tile(rivals, (context.n_fakes, 1)), context.train.scale.low)
