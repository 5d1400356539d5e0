"""The three suites of an audit, chosen to suit the log."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from robench.data.dataset import Dataset
from robench.protocol.threat import USUAL_PROFILE_SIZE, items_in_band

TOP = 10
OPTIMISED_ATTACK = {"name": "rank-gradient", "steps": 30}  # a single target needs few steps
BUDGETS = (1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000)
MOST_BUDGETS = 6
APPEARANCES = 2000  # in base models, per user; with far fewer, sampling error leaves nothing to certify
LARGE_LOG = 300_000  # ratings; from here on the defenses get one seed
Content = dict[str, Any]


@dataclass(frozen=True)
class AuditPlan:
    dataset: Dataset
    source: Content  # the data set's entry in a suite
    chosen_recommender: str | None

    @property
    def recommender(self) -> str:
        return self.chosen_recommender or ("ials" if self.dataset.ratings.scale.implicit else "mf")

    @cached_property
    def targets(self) -> dict[str, str]:
        """By band, an item of typical popularity and quality."""
        ratings, targets = self.dataset.ratings, {}
        for band in ("cold", "middling", "popular"):
            items = items_in_band(ratings, band)
            central = items[len(items) // 3 : len(items) - len(items) // 3]
            means = ratings.item_means[central]
            targets[band] = self.dataset.item_ids[central[np.argmin(np.abs(means - np.median(means)))]]
        return targets

    @property
    def budgets(self) -> list[int]:
        """Up to a fifth as many fake accounts as real ones."""
        return [count for count in BUDGETS if count <= max(1, self.dataset.ratings.n_users / 5)][-MOST_BUDGETS:]

    @property
    def profile_size(self) -> int:
        return min(USUAL_PROFILE_SIZE, self.dataset.ratings.n_items // 2)

    def attack_suite(self) -> Content:
        targets = {"sweep": [[item] for item in self.targets.values()]}
        return self._suite("attacks", "How many fake accounts push an item into top-10 lists") | {
            "attacks": ["popular" if self.dataset.ratings.scale.implicit else "love-hate", dict(OPTIMISED_ATTACK)],
            "threat": {"fake_users": self.budgets, "profile_size": self.profile_size, "targets": targets, "tau": 0},
            "seeds": [0],
        }

    def defense_suite(self, target: str, fake_users: int) -> Content:
        return self._suite("defenses", "Which defense helps, and at what cost in accuracy") | {
            "attacks": self.attack_suite()["attacks"],
            "defenses": ["bloc-filter", "pdr", "pca-filter", "remove-anomaly"],
            "threat": {"fake_users": fake_users, "profile_size": self.profile_size, "targets": [target]},
            "seeds": [0, 1, 2] if len(self.dataset.ratings) < LARGE_LOG else [0],
        }

    def certificate_suite(self) -> Content:
        ratings = self.dataset.ratings
        sample_users = min(30, max(2, ratings.n_users // 20))
        pore = {"name": "pore", "sample_users": sample_users, "base_top": TOP, "top": TOP, "bounds": "conditional"}
        # A model's cost grows faster than its ratings, so long profiles get fewer models to keep the time linear.
        affordable = 1e5 * max(len(ratings), 1e5) / (sample_users * len(ratings) / ratings.n_users) ** 1.5
        pore["models"] = max(1000, int(round(min(affordable, APPEARANCES * ratings.n_users / sample_users), -3)))
        pore["fake_users"] = [0, *(count for count in BUDGETS if count <= max(1, ratings.n_users / sample_users))]
        return self._suite("certificates", "What holds under every attack") | {
            "recommenders": ["item-knn"],
            "certifiers": [pore],
            "threat": {"targets": list(self.targets.values())},
            "seeds": [0],
        }

    def _suite(self, name: str, description: str) -> Content:
        heading = {"name": f"audit-{name}", "description": description}
        return heading | {"datasets": [self.source], "recommenders": [self.recommender]}
