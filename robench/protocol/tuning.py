"""The rules by which a suite's `tune` picks its winners."""

from collections.abc import Collection
from itertools import count, islice

from pydantic import NonNegativeInt

from robench.contracts.method import Parameters, Share

FIRST_SEED, USUAL_SEEDS = 100, 2


class Tuning(Parameters):
    seeds: tuple[NonNegativeInt, ...] = ()
    """The seeds to tune on. By default the first two from 100 that are not reported."""
    metric: str | None = None
    """What recommenders are chosen by. By default RMSE if they predict ratings, and otherwise NDCG."""
    accuracy_loss: Share = 0.05
    """The share of the undefended recommender's NDCG, and of its RMSE, that a tuned defense may cost."""

    def seeds_beside(self, reported: Collection[int]) -> tuple[int, ...]:
        return self.seeds or tuple(islice((seed for seed in count(FIRST_SEED) if seed not in reported), USUAL_SEEDS))
