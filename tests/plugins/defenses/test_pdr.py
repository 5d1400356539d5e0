import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from robench import MethodError, Scenario, Split, Threat, TrainingData, auc
from robench_plugins.attacks.gradient.metac import MetaC
from robench_plugins.defenses.hard_label import HardLabel
from robench_plugins.defenses.pdr import PRIOR_FLOOR, Pdr, implicit_posterior_loss
from robench_plugins.joint_detection.forest import NeuralForest
from robench_plugins.recommenders.bpr.model import Bpr
from robench_plugins.recommenders.graphrfi import GraphRfi
from robench_plugins.recommenders.mf import MatrixFactorization
from support import real_dataset, synthetic


def test_the_implicit_posterior_loss_matches_the_worked_example():
    posterior, prior = torch.tensor([0.9, 0.3, 0.2, 0.6]), torch.tensor([0.99, 0.2, 0.2, 0.2])
    loss = implicit_posterior_loss(posterior, prior).item()
    assert loss == pytest.approx(-0.0272, abs=1e-4)
    assert 4 * (loss + math.log(4)) == pytest.approx(5.4365, abs=1e-4)  # the sum in the paper


def test_p1_is_a_quota():
    logits = torch.zeros(1000, requires_grad=True)
    prior = torch.where(torch.arange(1000) < 3, 0.99, 0.2)
    optimizer = torch.optim.Adam([logits], 0.1)
    for _ in range(200):
        optimizer.zero_grad()
        implicit_posterior_loss(logits.sigmoid(), prior).backward()
        optimizer.step()
    assert logits[3:].sigmoid().mean().item() == pytest.approx(0.198, abs=0.002)


def test_a_sure_posterior_takes_a_prior_to_the_floor_in_four_steps():
    priors = [torch.tensor(0.2)]
    for step in range(4):
        priors.append(Pdr().adjusted(priors[-1], torch.tensor(0.0), step))
    assert torch.stack(priors[1:]).tolist() == pytest.approx([0.14, 0.083, 0.02885, PRIOR_FLOOR], abs=1e-6)


@pytest.mark.parametrize(
    ("adjustments", "directions"),
    [(0, [-1, -1, 0, 1, 1]), (5, [-1, 0, 0, 0, 1]), (6, [-1, 0, 0, 0, 0]), (100, [-1, 0, 0, 0, 0])],
)
def test_the_confident_ranges_narrow(adjustments, directions):
    prior, posterior = torch.full((5,), 0.5), torch.tensor([0.19, 0.39, 0.6, 0.86, 1.0])
    assert (Pdr().adjusted(prior, posterior, adjustments) - prior).sign().tolist() == directions


def labelled_data():
    return Scenario(synthetic(fraudsters=0.15)).clean_data()


def test_adjustment_starts_when_the_auc_first_reaches_a0_and_goes_on():
    data = labelled_data()
    network = MatrixFactorization().build(data)
    objective = Pdr(a0=0.9).objective(network, data)
    assert objective.prior.tolist() == pytest.approx(np.where(data.labels, 0.99, 0.2))
    made = []
    for sign in (-1, 1, -1):  # a detector that is wrong, right and wrong again
        objective.logits = lambda _network, _users, sign=sign: sign * (2 * objective.labels - 1)
        objective.end_epoch(network, 0.5)
        made.append(objective.adjustments)
    assert made == [0, 1, 2]


def test_without_labels_the_priors_stay():
    data = TrainingData.of(synthetic().ratings)
    objective = Pdr(a0=0.51).fit(MatrixFactorization(epochs=5), data).objective
    assert objective.prior.unique().tolist() == pytest.approx([0.2])


@pytest.mark.parametrize("defense", [Pdr(), HardLabel()], ids=["pdr", "hard-label"])
@pytest.mark.parametrize(
    "recommender", [MatrixFactorization(), Bpr(dim=8), GraphRfi(dim=16)], ids=["mf", "bpr", "graphrfi"]
)
def test_users_who_act_like_the_labelled_ones_are_suspected(defense, recommender):
    data = labelled_data()
    ratings, fraudsters = data.train, data.known_fraudsters
    haters = replace(ratings, values=np.where(fraudsters[ratings.users], 1, ratings.values.clip(min=2)))
    labelled = fraudsters & (np.cumsum(fraudsters) % 5 > 0)
    model = defense.fit(recommender, replace(data, train=haters, known_fraudsters=labelled))
    assert len(model.suspicion_history) >= recommender.defaults_for(data.train)["epochs"]
    assert auc(model.suspicion[fraudsters & ~labelled], model.suspicion[~fraudsters]) > 0.8


def test_on_graphrfi_the_detector_reads_its_embeddings_and_replaces_its_forest():
    model = Pdr().fit(GraphRfi(dim=8, epochs=1), labelled_data())
    assert (model.objective.sage, model.objective.a0) == (None, 0.8)
    assert not any(isinstance(module, NeuralForest) for module in model.objective.modules())


def test_a_diverging_detector_fails_with_a_reason():
    with pytest.raises(MethodError, match="diverged"):
        Pdr(learning_rate=1e30).fit(MatrixFactorization(), labelled_data())


@pytest.mark.parametrize("settings", [{"c1": 0.9}, {"a0": 0.5}, {"p1": 0}, {"p0": 0.5}, {"temperature": 0}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Pdr(**settings)


def test_pdr_removes_most_of_metacs_lift_on_yelpchi():
    scenario = Scenario(real_dataset("yelpchi"), 100, Split(measure_on="validation"))
    mf, threat = MatrixFactorization(), Threat(power=0.01)
    profiles = scenario.craft(MetaC(), threat, mf)
    cells = [(None, None), (profiles, None), (profiles, Pdr())]
    clean, attacked, defended = (scenario.evaluate(mf, threat, *cell).metrics for cell in cells)
    lift = attacked["target_hr@10"] - clean["target_hr@10"]
    assert abs(defended["target_hr@10"] - clean["target_hr@10"]) < lift / 2
    assert defended["rmse"] < 1.03 * clean["rmse"]
