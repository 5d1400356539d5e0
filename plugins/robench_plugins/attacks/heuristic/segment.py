"""The segment attack."""

import math

import numpy as np

from robench import Attack, AttackContext, Profiles, Share


class SegmentAttack(Attack):
    """Burke, Mobasher, Bhaumik and Williams, "Segment-Based Injection Attacks against Collaborative Filtering
    Recommender Systems", ICDM 2005.

    The segment's items get the top rating, and uniform fillers the lowest. The paper picks the segment by genre; here
    it is the items most often rated together with the targets. A log without ratings gets no other fillers, because
    they could not be marked as disliked.
    """

    segment_share: Share = 0.3
    """The share of the fillers that are the segment's items."""

    def craft(self, context: AttackContext) -> Profiles:
        scale, segment = context.train.scale, segment_items(context, self.segment_share)
        others = context.random_fillers(0 if scale.implicit else context.n_fillers - len(segment), exclude=segment)
        fillers = np.hstack([np.tile(segment, (context.n_fakes, 1)), others])
        return context.profiles(fillers, np.where(np.isin(fillers, segment), scale.high, scale.low))


def segment_items(context: AttackContext, share: float) -> np.ndarray:
    """This share of the fillers, rounded up: the items most rated together with the targets, then the most popular."""
    rated = context.train.interactions()
    together = rated.T @ rated[:, context.targets].sum(1)
    ranked = np.lexsort((-context.train.item_counts, -together))
    return ranked[~np.isin(ranked, context.targets)][: math.ceil(round(share * context.n_fillers, 9))]
