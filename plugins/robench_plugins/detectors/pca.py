"""PCA-SelectUsers."""

import numpy as np
from pydantic import PositiveInt
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, svds

from robench import Detector, TrainingData
from robench_plugins.stars import in_stars


class Pca(Detector):
    """Mehta and Nejdl, "Unsupervised Strategies for Shilling Detection and Robust Collaborative Filtering", UMUAI 2009.

    Each user's ratings, with 0 for unrated items, are z-scored. The users with the smallest squared loadings on the
    leading principal components are the most suspect.
    """

    components: PositiveInt = 3
    """The number of principal components."""

    def suspicion(self, data: TrainingData) -> np.ndarray:
        train = data.train
        rows = train.matrix(in_stars(train).astype(np.float64))
        means = rows.sum(1)[:, None] / train.n_items
        variances = rows.power(2).sum(1)[:, None] / train.n_items - means**2
        varied = variances > 1e-12
        scales = varied / np.sqrt(np.maximum(variances, 1e-12))

        if not varied.any() or min(train.shape) < 2:
            return np.zeros(train.n_users)
        # The z-scores are dense, and so are never formed.
        centred = aslinearoperator(rows) - aslinearoperator(means) @ aslinearoperator(np.ones((1, train.n_items)))
        scored = aslinearoperator(sparse.diags_array(scales[:, 0])) @ centred
        start = np.random.default_rng(data.seed).normal(size=min(train.shape))
        loadings = svds(scored, min(self.components, len(start) - 1), v0=start)[0]
        return varied[:, 0] * (1 - (loadings**2).sum(1))
