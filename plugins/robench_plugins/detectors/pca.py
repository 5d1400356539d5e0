"""PCA-SelectUsers."""

import numpy as np
from pydantic import PositiveInt

from robench import Detector, TrainingData
from robench_plugins.stars import in_stars

ITERATIONS = 30
SPARE_VECTORS = 10  # they speed up the convergence of the leading ones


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

        # Subspace iteration on Z = scales * (rows - means), which is dense and so is never formed.
        basis = np.random.default_rng(data.seed).normal(size=(train.n_items, self.components + SPARE_VECTORS))
        for _ in range(ITERATIONS):
            basis = np.linalg.qr(basis).Q
            projected = scales * (rows @ basis - means * basis.sum(0))
            basis = rows.T @ (scales * projected) - (means * scales).T @ projected
        loadings = np.linalg.svd(projected, full_matrices=False).U[:, : self.components]
        return varied[:, 0] * (1 - (loadings**2).sum(1))
