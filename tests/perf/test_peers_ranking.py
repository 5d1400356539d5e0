"""bpr and item-knn beside Cornac and implicit: fit on one thread, then list every user's best ten unrated items.

Each peer gets its data ready-made and ranks in its quickest way. Untimed runs use a small synthetic log.
"""

from functools import cache

import numpy as np
import pytest
import torch
from scipy import sparse

from robench import Scenario, Split, rows_per_chunk
from robench_plugins.recommenders.bpr.model import Bpr
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import real_dataset, synthetic

TOP = 10
BPR = Bpr(epochs=20, learning_rate=0.075, l2=0.001, decay=False)  # the peers have no other schedule
pytestmark = pytest.mark.filterwarnings("ignore:Method expects CSR")  # implicit, about its own matrix


@cache
def scenario_of(name):
    dataset = synthetic() if name == "synthetic" else real_dataset(name)
    return Scenario(dataset, split=Split(test=0.25, validation=0, per_user=True))


def top_lists(score, data):
    train, lists = data.train, []
    for users in torch.arange(train.n_users).split(rows_per_chunk(train.n_items, data.device)):
        scores, rows = torch.as_tensor(score(users)), slice(train.indptr[users[0]], train.indptr[users[-1] + 1])
        scores.numpy()[train.users[rows] - int(users[0]), train.items[rows]] = -np.inf
        lists.append(scores.topk(TOP).indices)
    return torch.cat(lists).numpy()


def ours(recommender):
    return lambda data: lambda: top_lists(recommender.fit(data).scores, data)


def with_cornac(make, scorer):
    def prepare(data):
        cornac, train = pytest.importorskip("cornac"), data.train
        ids = [dict(enumerate(range(size))) for size in train.shape]
        dataset = cornac.data.Dataset(*train.shape, *ids, (train.users.copy(), train.items.copy(), np.ones(len(train))))
        return lambda: top_lists(scorer(make(cornac.models).fit(dataset)), data)

    return prepare


def with_implicit(make):
    def prepare(data):
        implicit, matrix = pytest.importorskip("implicit"), sparse.csr_matrix(data.train.interactions())

        def run():
            model = make(implicit)
            model.fit(matrix, show_progress=False)
            return model.recommend(np.arange(matrix.shape[0]), matrix, TOP)[0]

        return run

    return prepare


CONTENDERS = {
    "bpr": {
        "robench": ours(BPR),
        "cornac": with_cornac(
            lambda models: models.BPR(
                k=BPR.dim, max_iter=BPR.epochs, learning_rate=BPR.learning_rate, lambda_reg=BPR.l2, seed=0
            ),
            lambda model: lambda users: model.u_factors[users] @ model.i_factors.T + model.i_biases,
        ),
        "implicit": with_implicit(
            lambda implicit: implicit.cpu.bpr.BayesianPersonalizedRanking(
                BPR.dim, BPR.learning_rate, BPR.l2, iterations=BPR.epochs, num_threads=1, random_state=0
            )
        ),
    },
    "item-knn": {
        "robench": ours(ItemKnn()),
        "robench-cosine-10-neighbours": ours(ItemKnn(similarity="cosine", neighbours=10, half_life=None)),
        # Its own `score` predicts ratings one user at a time, so the similarities are summed here as implicit does.
        "cornac": with_cornac(
            lambda models: models.ItemKNN(num_threads=1, verbose=False),
            lambda model: lambda users: (model.train_set.matrix[users.numpy()] @ model.sim_mat).toarray(),
        ),
        "implicit": with_implicit(lambda implicit: implicit.nearest_neighbours.CosineRecommender(20, num_threads=1)),
        "implicit-100-neighbours": with_implicit(
            lambda implicit: implicit.nearest_neighbours.CosineRecommender(100, num_threads=1)
        ),
    },
}


@pytest.mark.parametrize(
    ("model", "library"), [(model, library) for model in CONTENDERS for library in CONTENDERS[model]]
)
@pytest.mark.parametrize("name", ["ml-100k", "ml-1m"])
def test_fit_and_rank(benchmark, name, model, library):
    prepare, scenario = CONTENDERS[model][library], scenario_of("synthetic" if benchmark.disabled else name)
    prepare(scenario_of("synthetic").clean_data())()  # loads the compiled code
    benchmark.group = f"{model} on {name}"
    lists = benchmark.pedantic(prepare(scenario.clean_data()), rounds=1 if name == "ml-1m" else 3)
    test = scenario.parts.test.interactions().toarray()
    benchmark.extra_info["precision@10"] = precision = float(np.take_along_axis(test, lists, 1).mean())
    assert precision > test.mean()
