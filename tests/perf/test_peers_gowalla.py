"""ials and bpr beside implicit on Gowalla, on one thread: the time to fit a model of equal or better recall.

Each of implicit's settings is the best of a few on validation data. Untimed runs use a small synthetic log.
"""

from functools import cache

import pytest
import torch
from scipy import sparse

from robench import Cutoffs, Model, Recommender, Scenario, Split, Threat, TrainingData
from support import method, real_dataset, synthetic


def peer(make):
    def fit(data):
        model = make(pytest.importorskip("implicit").cpu)
        model.fit(sparse.csr_matrix(data.train.interactions()), show_progress=False)
        users, items = torch.from_numpy(model.user_factors), torch.from_numpy(model.item_factors)
        return Model(lambda some: users[some] @ items.T)

    return fit


ONE_THREAD = {"num_threads": 1, "random_state": 0}
CONTENDERS = {
    "ials robench": method("recommender", "ials", sweeps=4).fit,
    "ials implicit": peer(lambda cpu: cpu.als.AlternatingLeastSquares(64, 30, 31, iterations=4, **ONE_THREAD)),
    "bpr robench": method("recommender", "bpr", epochs=20).fit,
    "bpr implicit": peer(
        lambda cpu: cpu.bpr.BayesianPersonalizedRanking(64, 0.02, 0.001, iterations=100, **ONE_THREAD)
    ),
}


@cache
def scenario_of(timed):
    split = Split(by="published") if timed else Split()
    return Scenario(real_dataset("gowalla") if timed else synthetic(), 0, split, Cutoffs(accuracy=(20,)))


@pytest.mark.parametrize("contender", CONTENDERS)
def test_fit(benchmark, contender):
    fit, scenario = CONTENDERS[contender], scenario_of(not benchmark.disabled)
    fit(TrainingData.of(synthetic().ratings))  # loads the compiled code
    benchmark.group = f"{contender.split()[0]} on gowalla"
    model = benchmark.pedantic(fit, (scenario.clean_data(),), rounds=1 if "bpr" in contender else 3)

    class Fitted(Recommender):
        def fit(self, data):
            return model

    benchmark.extra_info["recall@20"] = recall = scenario.evaluate(Fitted(), Threat()).metrics["recall@20"]
    assert recall > 20 / scenario.dataset.ratings.n_items
