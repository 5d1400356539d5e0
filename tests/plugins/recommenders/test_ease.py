import numpy as np
import pytest
import torch

from robench import MethodError, Ratings, TrainingData
from robench_plugins.recommenders.ease import Ease
from support import dataset_of


@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
def test_each_item_is_a_ridge_regression_on_the_others(shape):
    rated = np.random.default_rng(0).random(shape) < 0.3
    rated[3] = rated[:, 5] = False
    data = TrainingData.of(dataset_of(np.where(rated, 4, np.nan)).ratings)
    users = torch.arange(shape[0]).flip(0)
    scores = Ease(ridge=2).fit(data).scores(users).numpy()[::-1]
    for item in range(shape[1]):
        others = np.delete(rated, item, axis=1).astype(float)
        weights = np.linalg.solve(others.T @ others + 2 * np.eye(shape[1] - 1), others.T @ rated[:, item])
        np.testing.assert_allclose(scores[:, item], others @ weights, atol=1e-9)


def test_a_matrix_that_cannot_fit_is_refused():
    huge = Ratings.of([0], [0], [1], shape=(10**6, 10**6))
    with pytest.raises(MethodError, match="1,000,000 x 1,000,000"):
        Ease().fit(TrainingData.of(huge))
