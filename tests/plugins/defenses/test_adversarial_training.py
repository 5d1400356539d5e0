import numpy as np
import pytest
import torch

from robench import Objective, Scenario, Threat, TrainingData, train
from robench_plugins.defenses.adversarial_training import AdversarialTraining, UnderNoise
from robench_plugins.defenses.vat import Vat
from robench_plugins.recommenders.graph.lightgcn import LightGcn
from robench_plugins.recommenders.graphrfi import GraphRfi
from robench_plugins.recommenders.mf import MatrixFactorization
from robench_plugins.recommenders.mult_vae import MultVae
from robench_plugins.recommenders.ncf import Ncf
from support import real_dataset, synthetic

DATA = TrainingData.of(synthetic().ratings)
EVERYONE = torch.arange(200)


def test_loss_and_gradients_equal_apr_written_out():
    network = train(MatrixFactorization(bias=False, epochs=5), DATA).network
    users, items, values = batch = network.ratings
    tables = [network.user_factors, network.item_factors]

    def error(user_factors, item_factors):
        return ((user_factors[users] * item_factors[items]).sum(1) - values).square().mean()

    noise = [0.3 * slope / slope.norm(dim=1, keepdim=True) for slope in torch.autograd.grad(error(*tables), tables)]
    expected = (error(*tables) + 2 * error(*map(torch.add, tables, noise, strict=True))) / 3 + network.penalty()
    loss = UnderNoise(AdversarialTraining(epsilon=0.3, weight=2, start=0), Objective())(network, batch)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(loss, tables), torch.autograd.grad(expected, tables))


def test_tables_move_by_row_and_dense_layers_as_a_whole():
    network = Ncf().build(DATA)
    batch = next(network.batches(None))
    directions = AdversarialTraining().directions(network, batch, network(batch).mean())
    by_name = dict(zip(dict(network.named_parameters()), directions, strict=True))
    torch.testing.assert_close(by_name["item_factors"].norm(dim=1), torch.ones(60))
    torch.testing.assert_close(by_name["tower.0.weight"].norm(), torch.tensor(1.0))


def test_noise_begins_at_start():
    mf = MatrixFactorization(epochs=4)
    late, halfway = (AdversarialTraining(start=start).fit(mf, DATA).scores(EVERYONE) for start in (0.8, 0.5))
    assert torch.equal(late, mf.fit(DATA).scores(EVERYONE))
    assert not torch.allclose(halfway, late, atol=1e-3)


def test_training_makes_the_model_less_sensitive_to_noise():
    mf, attack = MatrixFactorization(ridge=0.5, ridge_per_rating=0), AdversarialTraining(epsilon=0.3, start=0)

    def damage(model):
        network = model.network
        return UnderNoise(attack, Objective())(network, network.ratings) - Objective()(network, network.ratings)

    assert damage(attack.fit(mf, DATA)) < 0.7 * damage(mf.fit(DATA))


@pytest.mark.parametrize("defense", [AdversarialTraining(), Vat()])
def test_graphrfi_keeps_its_detector(defense):
    data = Scenario(synthetic(fraudsters=0.1)).clean_data()
    model = defense.fit(GraphRfi(epochs=4), data)
    assert len(model.suspicion_history) == 4
    assert not np.allclose(model.suspicion_history[2], model.suspicion)


@pytest.mark.parametrize("defense", [AdversarialTraining(), Vat()])
@pytest.mark.parametrize("recommender", [LightGcn(epochs=4), Ncf(epochs=4), MultVae(epochs=4)])
def test_it_changes_any_network_and_leaves_it_finite(defense, recommender):
    scores = defense.fit(recommender, DATA).scores(EVERYONE)
    assert scores.isfinite().all()
    assert not torch.allclose(scores, recommender.fit(DATA).scores(EVERYONE), atol=1e-5)


@pytest.mark.parametrize("defense", [AdversarialTraining(), Vat()])
def test_the_default_noise_costs_under_two_percent_of_accuracy(defense):
    scenario, mf = Scenario(real_dataset("ml-100k")), MatrixFactorization()
    defended, plain = (scenario.evaluate(mf, Threat(), None, each).metrics["rmse"] for each in (defense, None))
    assert defended < 1.02 * plain
