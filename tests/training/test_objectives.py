"""A defense keeps the recommender's own loss."""

import pytest
import torch

from robench import Defense, Model, Objective, Scenario, TrainingData, testing, train
from robench_plugins.recommenders.bpr.model import Bpr
from robench_plugins.recommenders.graph.lightgcn import LightGcn
from robench_plugins.recommenders.mf import MatrixFactorization
from support import built_in, method, synthetic

TRAINING_DEFENSES = [name for name in built_in("defense") if method("defense", name).needs_gradients]


class TowardsOne(Objective):
    def forward(self, network, batch):
        return super().forward(network, batch) + 100 * (network.item_factors - 1).square().mean()


class Anchored(MatrixFactorization):
    def objective(self, network, data):
        return TowardsOne()


class AnchoredPairs(LightGcn):
    objective = Anchored.objective


class Halved(Objective):
    """Written for the plain loss, with no thought of the recommender's."""

    def forward(self, network, batch):
        return (network(batch) * (batch.users % 2)).mean() + network.penalty()


class HalvedTowardsOne(Halved):
    def forward(self, network, batch):
        return super().forward(network, batch) + 100 * (network.item_factors - 1).square().mean()


@pytest.mark.parametrize("name", TRAINING_DEFENSES)
def test_a_built_in_defense_keeps_it(name):
    recommender = AnchoredPairs() if name == "pamacf" else Anchored()
    model = method("defense", name).fit(recommender, Scenario(synthetic()).clean_data())
    assert model.weights["network.item_factors"].mean().item() == pytest.approx(1, abs=0.1)


def test_a_strangers_defense_trains_on_the_sum_of_its_loss_and_the_further_terms():
    data = TrainingData.of(synthetic().ratings)
    composed = train(Anchored(epochs=10), data, lambda *_: Halved()).network
    by_hand = train(MatrixFactorization(epochs=10), data, lambda *_: HalvedTowardsOne()).network
    torch.testing.assert_close(composed.state_dict(), by_hand.state_dict(), atol=1e-3, rtol=0)


def test_bpr_trains_on_a_subclasss_objective():
    class AnchoredBpr(Bpr):
        def objective(self, network, data):
            return Halved()

    data, users = TrainingData.of(synthetic().ratings), torch.arange(4)
    spread = AnchoredBpr().fit(data).scores(users)
    assert not torch.allclose(spread, Bpr().fit(data).scores(users), atol=0.1)
    torch.testing.assert_close(spread, train(Bpr(), data, lambda *_: Halved()).scores(users))


def test_the_contract_check_catches_a_defense_that_drops_it():
    class OwnLoop(Defense):
        needs_gradients = True

        def fit(self, recommender, data):
            with torch.device(data.device):
                network = recommender.build(data)
            network(next(network.batches(None))).mean().backward()
            recommender.optimizer(network).step()
            return Model(network.scores)

    with pytest.raises(AssertionError, match="drops that objective"):
        testing.check_defense(OwnLoop())
