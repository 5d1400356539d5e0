"""The suites of an audit, chosen to suit the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from robench.data.dataset import Dataset
from robench.protocol.price import Price
from robench.protocol.threat import items_in_band

Content = dict[str, Any]
PRICE = Price()
TOP = PRICE.top
# A fixed number of sweeps halves the time of `ials`, and is what it takes on a whole log with nothing held out.
QUICK_MODELS: dict[str, Content] = {"ease": {}, "item-knn": {}, "user-knn": {}, "ials": {"sweeps": 15}, "bpr": {}}
LARGEST_INVERSE = 8192  # users or items, beyond which `ease` is not quick
BANDS = ("cold", "middling")
DEFENSES = ("shortlist", "bloc-filter", "pca-filter")  # they need no labels, and take any recommender
WORTHWHILE = 2  # the factor by which a defense must raise the price
QUICK_ATTACKS = ({"name": "rank-gradient", "evade": "nothing"}, "clone")  # made once, and enough to rule a defense out
# The battery's own default tries too few disguises on a large log to advise a defense.
TRIED_RATINGS, FEWEST_TRIALS, MOST_TRIALS = 2_500_000, 12, 32


@dataclass(frozen=True)
class AuditPlan:
    dataset: Dataset
    chosen_targets: Sequence[str] = ()

    @cached_property
    def targets(self) -> list[str]:
        """Unless some were chosen, an item of typical popularity and quality from each band."""
        ratings, typical = self.dataset.ratings, []
        for band in BANDS:
            items = items_in_band(ratings, band)
            central = items[len(items) // 3 : len(items) - len(items) // 3]
            means = ratings.item_means[central]
            typical.append(self.dataset.item_ids[central[np.argmin(np.abs(means - np.median(means)))]])
        return list(self.chosen_targets or typical)

    def model_suite(self) -> Content:
        models = [name for name in QUICK_MODELS if name != "ease" or min(self.dataset.ratings.shape) <= LARGEST_INVERSE]
        return _suite("Which quick model is the most accurate", models) | {
            "split": {"measure_on": "validation"},
            "threat": {"targets": 1},
        }

    def price_suite(self, recommender: str) -> Content:
        return _suite("How many fake accounts push an item into the lists", [recommender]) | {
            "attacks": ["battery"],
            "threat": self._threat(self.targets),
            "price": PRICE.model_dump(),
        }

    def defense_suite(
        self, recommender: str, defenses: Sequence[str], target: str, price: int, *, thorough: bool
    ) -> Content:
        trials = min(max(TRIED_RATINGS // len(self.dataset.ratings), FEWEST_TRIALS), MOST_TRIALS)
        question = "Which defenses survive the battery" if thorough else "Which defenses stop two quick attacks"
        return _suite(question, [recommender]) | {
            "attacks": [{"name": "battery", "trials": trials}] if thorough else list(QUICK_ATTACKS),
            "defenses": list(defenses),
            "threat": self._threat([target]) | {"fake_users": WORTHWHILE * price},
        }

    def guarantee_suite(self, recommender: str) -> Content:
        return _suite("What holds under every attack", [recommender]) | {
            "defenses": ["shortlist"],
            "certifiers": [{"name": "neighbours", "fake_users": [0]}],
            "threat": self._threat(self.targets),
            "price": PRICE.model_dump(),
        }

    def _threat(self, targets: Sequence[str]) -> Content:
        return {"targets": {"sweep": [[item] for item in targets]}, "profile_size": "mean", "tau": 0}


def _suite(description: str, recommenders: Sequence[str]) -> Content:
    entries = [{"name": name} | QUICK_MODELS.get(name, {}) for name in recommenders]
    return {"description": description, "recommenders": entries, "seeds": [0]}
