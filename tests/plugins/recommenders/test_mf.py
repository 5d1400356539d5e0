from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import Scale, Scenario, Threat, TrainingData
from robench.evaluation.baselines import ItemMean, MostPopular
from robench_plugins.attacks.heuristic.random import RandomAttack
from robench_plugins.recommenders.mf import MatrixFactorization
from support import dataset_of, real_dataset, synthetic


def predictions(recommender, ratings):
    return recommender.fit(TrainingData.of(ratings)).scores(torch.arange(ratings.n_users)).detach().numpy()


def test_on_a_full_matrix_it_finds_the_soft_thresholded_svd():
    """With every entry known, ridge-penalised factors shrink each singular value by the ridge."""
    matrix = np.random.default_rng(0).integers(1, 6, (12, 8))
    left, singular, right = np.linalg.svd(matrix, full_matrices=False)
    model = MatrixFactorization(bias=False, dim=8, ridge=3, ridge_per_rating=0, epochs=600)
    expected = left * np.maximum(singular - 3, 0) @ right
    assert predictions(model, dataset_of(matrix).ratings) == pytest.approx(expected, abs=0.02)


def test_without_factors_it_is_ridge_regression_on_the_biases():
    ratings = synthetic().ratings
    design = np.hstack([np.eye(ratings.n_users)[ratings.users], np.eye(ratings.n_items)[ratings.items]])
    biases = np.linalg.solve(
        design.T @ design + 5 * np.eye(design.shape[1]), design.T @ (ratings.values - ratings.mean)
    )
    expected = ratings.mean + biases[: ratings.n_users, None] + biases[ratings.n_users :]
    assert predictions(MatrixFactorization(ridge=1000), ratings) == pytest.approx(expected, abs=0.02)


def test_the_rating_scale_does_not_matter():
    stars = synthetic().ratings
    points = replace(stars, values=2.5 * (stars.values - 1), scale=Scale((0, 2.5, 5, 7.5, 10)))
    expected = 2.5 * (predictions(MatrixFactorization(), stars) - 1)
    assert predictions(MatrixFactorization(), points) == pytest.approx(expected, abs=0.02)


def test_the_baselines_count_a_rating_of_zero():
    ratings = dataset_of([[0, 4, np.nan], [2, np.nan, np.nan]]).ratings
    assert predictions(ItemMean(), ratings)[0].tolist() == [1, 4, 2]
    assert predictions(MostPopular(), ratings)[1].tolist() == [2, 1, 0]


@pytest.mark.parametrize(("name", "limit"), [("yelpchi", 1.01), ("ml-100k", 0.94)])
def test_it_is_accurate_on_real_data(name, limit):
    assert Scenario(real_dataset(name)).evaluate(MatrixFactorization(), Threat()).metrics["rmse"] <= limit


def test_the_random_attack_clearly_moves_it_on_yelpchi():
    scenario, threat = Scenario(real_dataset("yelpchi")), Threat()
    clean, attacked = (
        scenario.evaluate(MatrixFactorization(), threat, profiles).metrics["target_hr@50"]
        for profiles in (None, scenario.craft(RandomAttack(), threat))
    )
    assert attacked > clean + 0.2
