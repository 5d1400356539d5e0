import numpy as np
import pytest
import torch

from robench import InputError, Scenario, Threat, TrainingData
from robench.evaluation.baselines import MostPopular
from robench_plugins.attacks.heuristic.popular import PopularAttack
from robench_plugins.certifiers.pore import Pore
from robench_plugins.defenses.ensemble import Ensemble
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import synthetic


def test_its_scores_are_the_votes_that_pore_certifies():
    data, sampling = TrainingData.of(synthetic().ratings), {"sample_users": 10, "base_top": 3}
    scores = Ensemble(models=50, **sampling).fit(ItemKnn(), data).scores(torch.arange(200))
    assert np.array_equal(scores, Pore(**sampling).ballot().cast(ItemKnn(), data, range(50)).counts.toarray())


def test_by_default_a_black_box_keeps_its_accuracy():
    scenario = Scenario(synthetic())
    alone, voted = (scenario.evaluate(MostPopular(), Threat(), None, d).metrics["ndcg@10"] for d in (None, Ensemble()))
    assert voted > 0.85 * alone


def test_an_attack_stays_under_the_ceiling():
    scenario, threat = Scenario(synthetic()), Threat(fake_users=2, band="middling")
    sampling = {"sample_users": 6, "base_top": 15, "models": 30_000}
    pore = Pore(fake_users=[2], bounds="conditional", **sampling)
    certified = scenario.certify(pore, scenario.cast(pore.ballot(), ItemKnn(), range(pore.models)), threat)[2]
    clean, attacked = (
        scenario.evaluate(ItemKnn(), threat, profiles, Ensemble(**sampling)).metrics
        for profiles in (None, scenario.craft(PopularAttack(), threat))
    )
    assert clean["target_hr@10"] < attacked["target_hr@10"] <= certified["certified_target_hr@10"] < 1
    assert attacked["precision@10"] >= certified["certified_precision@10"] > 0


def test_a_sample_cannot_exceed_the_users():
    with pytest.raises(InputError, match="only 200 users"):
        Ensemble(sample_users=201).check(synthetic())
