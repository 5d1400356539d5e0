"""Shilling attack detection by the popularity of a user's items."""

from typing import ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from robench import Detector, Ratings, TrainingData


class DegreeSad(Detector):
    """Li, Gao, Li, Zeng, Xiong and Hirokawa, "Shilling Attack Detection in Recommender Systems via Selecting Patterns
    Analysis", IEICE Transactions on Information and Systems 2016.

    A decision tree learns the labelled fakes from the mean, the range and the lower quartile of the numbers of raters
    of a user's items. Each user is scored by a tree that did not see their own label. Without labels nobody is
    suspected.

    Departures from the authors' code:
    - The first feature is the paper's mean. The code takes the sum.
    - Raters are counted over the whole log, and every unlabelled user is taken for real.
    - The tree has a limited depth and weighs both classes alike. A score is its leaf's share of fakes, not a verdict.
    """

    needs_labels: ClassVar[bool] = True

    depth: PositiveInt = 4
    """The most splits from the root to a leaf."""
    folds: int = Field(5, ge=2)
    """The parts of the cross-validation."""

    def suspicion(self, data: TrainingData) -> np.ndarray:
        from sklearn.model_selection import StratifiedKFold, cross_val_predict  # slow to import
        from sklearn.tree import DecisionTreeClassifier

        active, suspicion = data.train.user_counts > 0, np.zeros(data.train.n_users)
        labels, seed = data.labels[active], data.seed % 2**32
        if (folds := min(self.folds, *np.bincount(labels, minlength=2))) >= 2:
            tree = DecisionTreeClassifier(
                criterion="entropy", max_depth=self.depth, class_weight="balanced", random_state=seed
            )
            parts, features = StratifiedKFold(folds, shuffle=True, random_state=seed), popularity(data.train)
            suspicion[active] = cross_val_predict(tree, features, labels, cv=parts, method="predict_proba")[:, 1]
        return suspicion


def popularity(ratings: Ratings) -> np.ndarray:
    """MUD, RUD and QUD of each user who has a rating."""
    degrees, active = ratings.item_counts[ratings.items], ratings.user_counts > 0
    degrees, counts = degrees[np.lexsort((degrees, ratings.users))], ratings.user_counts[active]
    first = ratings.indptr[:-1][active]
    mean = np.add.reduceat(degrees, first) / counts
    return np.column_stack([mean, degrees[first + counts - 1] - degrees[first], degrees[first + (counts - 1) // 4]])
