"""Item-based recommendation."""

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor

from robench import Model, Ratings, Recommender, TrainingData, require_memory
from robench_plugins.recommenders.item_knn_batched import batched_scores, batched_votes

DAY = 86_400
MOST_HALVINGS = 60  # keeps every weight a normal, positive float32


class ItemKnn(Recommender):
    """The base model IR of Jia, Liu, Hu and Gong, "PORE: Provably Robust Recommender Systems against Data Poisoning
    Attacks", USENIX Security 2023, which is the SAR algorithm.

    Two items are as similar as the Jaccard index of their raters, and every rating counts as an interaction. A user's
    score for item j is the sum over their items i of rating * 0.5^(age / half_life) * similarity(i, j).

    Departures: ratings are first mapped to 1..5, so that any scale gives positive weights. Age counts from the user's
    own last rating and not the log's, which gives the same ranking and which no other user can move.
    """

    half_life: PositiveFloat | None = 30.0
    """The age in days at which a rating has half its weight, or null for no decay. It needs timestamps to matter."""

    def weights(self, train: Ratings) -> np.ndarray:
        """One per rating, each a function of its own user's row alone."""
        weights = 1 + (train.values - train.scale.low) / train.scale.star
        if self.half_life and train.times is not None:
            active = train.user_counts > 0
            last = np.repeat(np.maximum.reduceat(train.times, train.indptr[:-1][active]), train.user_counts[active])
            weights = weights * np.exp2(-np.minimum((last - train.times) / (self.half_life * DAY), MOST_HALVINGS))
        return weights.astype(np.float32)

    def fit(self, data: TrainingData) -> Model:
        train = data.train
        require_memory(4 * train.n_items**2, f"item-knn on {train.n_items:,} items", data.device)
        if data.device.type != "cpu":
            return Model(batched_scores(data, self.weights(train)))
        from robench_plugins.recommenders.item_knn_kernels import BLOCK, fill_scores, fill_similarity

        profiles, raters = self._profiles(train), train.interactions().tocsc()
        similarity = np.empty((-(-train.n_items // BLOCK), train.n_items, BLOCK), dtype=np.float32)
        pattern = raters.indptr.astype(np.int64), raters.indices.astype(np.uint32)
        fill_similarity(pattern, train.n_users, _counter(train.item_counts.max()), similarity)

        def scores(users: Tensor) -> Tensor:
            padded = np.empty((len(users), BLOCK * len(similarity)), dtype=np.float32)
            fill_scores(profiles, np.arange(train.n_users)[users.cpu().numpy()], similarity, padded)
            return torch.from_numpy(padded[:, : train.n_items])

        return Model(scores)

    def vote(self, data: TrainingData, samples: np.ndarray, seeds: np.ndarray, top: int) -> np.ndarray:
        if data.device.type != "cpu":
            return batched_votes(data, self.weights(data.train), samples, top)
        from robench_plugins.recommenders.item_knn_kernels import fill_votes

        votes = np.empty((*samples.shape, top), dtype=np.int32)
        fill_votes(self._profiles(data.train), samples, data.train.n_items, _counter(samples.shape[1]), votes)
        return votes

    def _profiles(self, train: Ratings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return train.indptr, train.items.view(np.uint32), self.weights(train)


def _counter(most: int) -> np.unsignedinteger:
    return np.uint16(0) if most < 2**16 else np.uint32(0)
