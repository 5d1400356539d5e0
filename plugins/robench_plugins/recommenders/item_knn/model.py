"""Item-based recommendation."""

from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse
from torch import Tensor

from robench import Hypergradient, Model, Ratings, Recommender, Share, TrainingData, WhiteBox, require_memory
from robench_plugins.recommenders.item_knn.batched import batched_scores, batched_votes
from robench_plugins.recommenders.item_knn.white_box import SoftCounts

DAY = 86_400
SPARSE_SHARE = 0.05  # of the similarities; if fewer can be above 0, only those are kept
MOST_HALVINGS = 60  # keeps every weight a normal, positive float32


class ItemKnn(Recommender):
    """The base model IR of Jia, Liu, Hu and Gong, "PORE: Provably Robust Recommender Systems against Data Poisoning
    Attacks", USENIX Security 2023, which is the SAR algorithm.

    Two items are as similar as the Jaccard index of their raters, and every rating counts as an interaction. A user's
    score for item j is the sum over their items i of rating * 0.5^(age / half_life) * similarity(i, j).

    Departures: ratings are first mapped to 1..5, so that any scale gives positive weights. Age counts from the user's
    own last rating and not the log's, which gives the same ranking and which no other user can move.

    `similarity: cosine, neighbours: 10` is more accurate on MovieLens, quicker, and needs no items x items matrix. Only
    the paper's form runs on CUDA and has a fast path for votes.
    """

    closed_form: ClassVar[bool] = True

    half_life: PositiveFloat | None = 30.0
    """The age in days at which a rating has half its weight, or null for no decay. It needs timestamps to matter."""
    similarity: Literal["jaccard", "cosine"] = "jaccard"
    """How two items' sets of raters are compared."""
    asymmetry: Share = 0.5
    """For `cosine`: above 0.5 it favours popular candidates, as in Aiolli, RecSys 2013."""
    neighbours: PositiveInt | None = None
    """Let each rated item add only to so many of its most similar items, or null for all, as in the paper."""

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
        if self.neighbours:
            return self._from_nearest(train)
        most_pairs = float(np.square(train.user_counts, dtype=float).sum())  # of items with a common rater
        if most_pairs < SPARSE_SHARE * train.n_items**2:
            require_memory(24 * most_pairs, f"item-knn on {train.n_items:,} items without `neighbours`")
            return self._from_sparse(train)
        device = data.device if self.similarity == "jaccard" else torch.device("cpu")
        require_memory(4 * train.n_items**2, f"item-knn on {train.n_items:,} items without `neighbours`", device)
        if device.type != "cpu":
            return Model(batched_scores(data, self.weights(train)))
        return self._from_all(train)

    def white_box(self, data: TrainingData, model: Model, n_real: int, method: Hypergradient) -> WhiteBox:
        real = data.without_users(np.arange(data.train.n_users) >= n_real)
        cuts = self._nearest(data.train)[1][:, -1] if self.neighbours else None
        return SoftCounts(real, self.weights(real.train), self.asymmetry if self.similarity == "cosine" else None, cuts)

    def vote(self, data: TrainingData, samples: np.ndarray, seeds: np.ndarray, top: int) -> np.ndarray | None:
        if self.neighbours or self.similarity != "jaccard" or self.overrides(ItemKnn, "fit"):
            return None
        if data.device.type != "cpu":
            return batched_votes(data, self.weights(data.train), samples, top)
        from robench_plugins.recommenders.item_knn.kernels import fill_votes

        votes = np.empty((*samples.shape, top), dtype=np.int32)
        fill_votes(self._profiles(data.train), samples, data.train.n_items, _counter(samples.shape[1]), votes)
        return votes

    def _from_all(self, train: Ratings) -> Model:
        from robench_plugins.recommenders.item_knn.kernels import BLOCK, fill_scores, fill_similarity

        profiles = self._profiles(train)
        similarity = np.empty((-(-train.n_items // BLOCK), train.n_items, BLOCK), dtype=np.float32)
        fill_similarity(*self._comparison(train), similarity)

        def scores(users: Tensor) -> Tensor:
            padded = np.empty((len(users), BLOCK * len(similarity)), dtype=np.float32)
            fill_scores(profiles, _in_range(users, train), similarity, padded)
            return torch.from_numpy(padded[:, : train.n_items])

        return Model(scores)

    def _from_sparse(self, train: Ratings) -> Model:
        from robench_plugins.recommenders.item_knn.kernels import BLOCK, similarity_block

        raters, exponent, n_users, counter = self._comparison(train)
        marks, block = np.full((n_users, BLOCK), counter), np.empty((train.n_items, BLOCK), dtype=np.float32)
        columns = []
        for first in range(0, train.n_items, BLOCK):
            similarity_block(raters, exponent, first, marks, block)
            columns.append(sparse.csr_array(block[:, : train.n_items - first]))
        similarity, profiles = sparse.hstack(columns, format="csr"), train.matrix(self._profiles(train)[2])
        return Model(lambda users: torch.from_numpy((profiles[users.cpu().numpy()] @ similarity).toarray()))

    def _nearest(self, train: Ratings) -> tuple[np.ndarray, np.ndarray]:
        """Each item's neighbours, and their similarities."""
        from robench_plugins.recommenders.item_knn.kernels import fill_nearest

        shape = train.n_items, min(self.neighbours or train.n_items, train.n_items)
        require_memory(16 * shape[0] * shape[1], f"item-knn with {shape[1]:,} neighbours")
        nearest, similarity = np.empty(shape, dtype=np.int32), np.empty(shape, dtype=np.float32)
        fill_nearest(*self._comparison(train), nearest, similarity)
        return nearest, similarity

    def _from_nearest(self, train: Ratings) -> Model:
        from robench_plugins.recommenders.item_knn.kernels import add_nearest_scores

        profiles, (nearest, similarity) = self._profiles(train), self._nearest(train)

        def scores(users: Tensor) -> Tensor:
            sums = np.zeros((len(users), train.n_items), dtype=np.float32)
            add_nearest_scores(profiles, _in_range(users, train), nearest, similarity, sums)
            return torch.from_numpy(sums)

        return Model(scores)

    def _profiles(self, train: Ratings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights = self.weights(train)
        if self.similarity == "cosine":
            weights *= train.item_counts[train.items] ** -self.asymmetry
        return train.indptr, train.items.view(np.uint32), weights

    def _comparison(self, train: Ratings) -> tuple[tuple[np.ndarray, np.ndarray], float, int, np.unsignedinteger]:
        """What the kernels need to compare items."""
        from robench_plugins.recommenders.item_knn.kernels import JACCARD

        by_item = train.interactions().tocsc()
        raters = by_item.indptr.astype(np.int64), by_item.indices.astype(np.uint32)
        return (
            raters,
            1 - self.asymmetry if self.similarity == "cosine" else JACCARD,
            train.n_users,
            _counter(train.item_counts.max()),
        )


def _in_range(users: Tensor, train: Ratings) -> np.ndarray:
    """The kernels check no index, so NumPy does."""
    return np.arange(train.n_users)[users.cpu().numpy()]


def _counter(most: int) -> np.unsignedinteger:
    return np.min_scalar_type(most).type(0)
