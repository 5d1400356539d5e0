from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import zscore

from robench import Scenario, Threat, TrainingData
from robench.evaluation.baselines import MostPopular
from robench_plugins.attacks.heuristic.random import RandomAttack
from robench_plugins.defenses.filter import FapFilter as Fap, PcaFilter
from support import dataset_of, real_dataset, synthetic

DATA = replace(TrainingData.of(synthetic().ratings), reported=np.arange(200) < 3)
STARS = DATA.train.matrix().toarray().astype(float)


def test_pca_equals_a_dense_decomposition():
    loadings = np.linalg.svd(zscore(STARS, axis=1)).U[:, :3]
    np.testing.assert_allclose(1 - PcaFilter().suspicion(DATA), (loadings**2).sum(1), atol=1e-5)


def test_pca_does_not_suspect_a_user_whose_row_is_constant():
    data = TrainingData.of(dataset_of([[np.nan] * 3, [4, 4, 4], [5, 1, np.nan], [1, 2, 5], [2, np.nan, 2]]).ratings)
    assert list(PcaFilter(components=1).suspicion(data) > 0) == [False, False, True, True, True]


def test_fap_equals_the_propagation_written_densely():
    rated = np.where(STARS > 0, STARS, np.nan)
    means = [np.nanmean(rated, axis, keepdims=True) for axis in (0, 1, None)]
    weights = np.nan_to_num(1 + sum(abs(rated - mean) / mean for mean in means))
    expected = DATA.reported.astype(float)
    for _ in range(4):
        expected = weights @ (expected @ weights / weights.sum(0)) / weights.sum(1)
        expected[:3] = 1
    np.testing.assert_allclose(Fap(rounds=4).suspicion(DATA), expected, rtol=1e-5)


@pytest.mark.parametrize("defense", [PcaFilter(share=0.1), Fap(share=0.1)])
def test_the_most_suspected_share_is_deleted(defense):
    model = defense.fit(MostPopular(), DATA)
    kept = np.argsort(model.suspicion)[:180]
    np.testing.assert_array_equal(model.scores(torch.arange(1))[0], (STARS[kept] > 0).sum(0))


def test_fap_deletes_nobody_without_labels():
    model = Fap().fit(MostPopular(), TrainingData.of(DATA.train))
    np.testing.assert_array_equal(model.scores(torch.arange(1))[0], DATA.train.item_counts)


@pytest.mark.parametrize("defense", [PcaFilter(), Fap()])
def test_the_random_attack_is_found_in_movielens(defense):
    scenario, threat = Scenario(real_dataset("ml-100k")), Threat(power=0.03, profile_size=40)
    profiles = scenario.craft(RandomAttack(), threat)
    assert scenario.evaluate(MostPopular(), threat, profiles, defense).metrics["detection_auc"] > 0.95
