"""Fraudulent action propagation."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from robench import Detector, TrainingData
from robench_plugins.stars import in_stars


class Fap(Detector):
    """Zhang, Tan, Zhang, Liu, Chua and Ma, "Catch the Black Sheep: Unified Framework for Shilling Attack Detection
    Based on Fraudulent Action Propagation", IJCAI 2015.

    The injected users that the defender has labelled have suspicion 1. Items and users then take turns to average the
    suspicion of their neighbours, with more weight on unusual ratings. Without such labels nobody is suspected.

    Run to convergence, all who are connected to a labelled user reach 1. So the others start at 0 and not at random,
    and the number of rounds is fixed.
    """

    needs_labels: ClassVar[bool] = True

    rounds: PositiveInt = 10
    """How often suspicion passes to the items and back."""

    def suspicion(self, data: TrainingData) -> np.ndarray:
        train, stars = data.train, in_stars(data.train)
        everyone = np.zeros_like(train.users)
        usual = (_means(groups, stars, 1)[groups] for groups in (train.users, train.items, everyone))
        weights = 1 + sum(np.abs(stars - mean) / mean for mean in usual)
        suspicion = data.reported.astype(np.float64)
        for _ in range(self.rounds):
            of_items = _means(train.items, suspicion[train.users], weights)
            of_users = _means(train.users, of_items[train.items], weights, train.n_users)
            suspicion = np.where(data.reported, 1.0, of_users)
        return suspicion


def _means(groups: np.ndarray, values: np.ndarray, weights: np.ndarray | int, n_groups: int = 0) -> np.ndarray:
    """The weighted mean of each group, or 0 if it is empty. No weight is below 1."""
    totals = np.bincount(groups, np.broadcast_to(weights, groups.shape), n_groups)
    return np.bincount(groups, weights * values, n_groups) / np.maximum(totals, 1)
