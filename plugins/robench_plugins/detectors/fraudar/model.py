"""Finding dense blocks of users and items."""

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from robench import Detector, Ratings, TrainingData


class Fraudar(Detector):
    """Hooi, Song, Beutel, Shah, Shin and Faloutsos, "FRAUDAR: Bounding Graph Fraud in the Face of Camouflage", KDD
    2016.

    A rating weighs 1 / ln(its item's raters + 5), and a block's density is the weight inside it over its number of
    users and items. The densest block is found greedily, its ratings are deleted, and the search is repeated. A user's
    score is the density of the first block that holds them, as in UGFraud. It reads neither labels nor the ratings'
    values.

    The first blocks are usually the most active real users, and fakes form one only if they share their fillers.
    UGFraud stops once the density changes little. Here the number of blocks is fixed.
    """

    blocks: PositiveInt = 10
    """The most blocks to find."""

    def suspicion(self, data: TrainingData) -> np.ndarray:
        left, suspicion = data.train, np.zeros(data.train.n_users)
        for _ in range(self.blocks):
            if not len(left):
                break
            users, items, density = densest_block(left)
            suspicion[users & (suspicion == 0)] = density
            left = left.select(~(users[left.users] & items[left.items]))
        return suspicion


def densest_block(ratings: Ratings) -> tuple[np.ndarray, np.ndarray, float]:
    """Masks of its users and of its items, and its density."""
    from robench_plugins.detectors.fraudar.kernels import peel  # numba is slow to import

    weights = ratings.matrix(1 / np.log(ratings.item_counts[ratings.items] + 5))
    graph = sparse.block_array([[None, weights], [weights.T, None]], format="csr")
    order, losses = peel(graph.indptr, graph.indices.astype(np.int64), graph.data, graph.sum(1))
    densities = np.cumsum(losses[::-1]) / np.arange(1, len(order) + 1)  # of the last so many nodes
    inside = np.zeros(len(order), dtype=bool)
    inside[order[-1 - densities.argmax() :]] = True
    return inside[: ratings.n_users], inside[ratings.n_users :], float(densities.max())
