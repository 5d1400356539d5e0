"""ials, lightgcn and ncf beside their peers: fit on one thread, then rank every item for every user.

Both sides are ranked and measured by the harness. Untimed runs use a small synthetic log.
"""

from functools import cache

import numpy as np
import pytest
import torch
from scipy import sparse
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from robench import Model, Recommender, Scenario, Threat
from robench_plugins.recommenders.graph.lightgcn import LightGcn
from robench_plugins.recommenders.ials import Ials
from robench_plugins.recommenders.ncf import Ncf
from support import real_dataset, synthetic

IALS = Ials(dim=32, alpha=1.5, sweeps=15)


class ImplicitAls(Recommender):
    """`implicit` at the same settings. Cornac's counterpart, WMF, is trained by gradient descent in TensorFlow."""

    def fit(self, data):
        ours = IALS
        model = pytest.importorskip("implicit.cpu.als").AlternatingLeastSquares(
            ours.dim, ours.ridge, 1 + ours.alpha, iterations=ours.sweeps, num_threads=1, random_state=data.seed
        )
        model.fit(sparse.csr_matrix(data.train.interactions()), show_progress=False)
        return Model(lambda users: model.user_factors[users.numpy()] @ model.item_factors.T)


def pairs_of(data):
    return data.tensor(data.train.users, torch.int64), data.tensor(data.train.items, torch.int64)


def unrated_items(users, rated):
    items = torch.randint(rated.shape[1], users.shape)
    while (clash := rated[users, items]).any():
        items[clash] = torch.randint(rated.shape[1], (int(clash.sum()),))
    return items


class PlainLightGcn(Recommender):
    """The usual loop, with a large step size so that it needs few epochs."""

    epochs: int = 10
    learning_rate: float = 0.02

    def fit(self, data):
        train, (users, items) = data.train, pairs_of(data)
        rated, size = torch.tensor(train.interactions().toarray() > 0), sum(train.shape)
        weights = torch.tensor((train.user_counts[train.users] * train.item_counts[train.items]) ** -0.5).float()
        edges = torch.stack([users, train.n_users + items])
        both_ways = torch.cat([edges, edges.flip(0)], 1)
        graph = torch.sparse_coo_tensor(both_ways, weights.repeat(2), (size, size), check_invariants=True).coalesce()
        table = nn.Parameter(0.1 * torch.randn(size, 64))

        def convolved():
            layers = [table]
            for _ in range(3):
                layers.append(torch.sparse.mm(graph, layers[-1]))
            return torch.stack(layers).mean(0)

        optimizer = torch.optim.Adam([table], self.learning_rate)
        for _ in range(self.epochs):
            triples = torch.stack([*edges, train.n_users + unrated_items(users, rated)], 1)
            for batch in triples[torch.randperm(len(triples))].split(2048):
                user, liked, other = convolved()[batch].unbind(1)
                loss = softplus((user * (other - liked)).sum(1)).mean()
                optimizer.zero_grad()
                (loss + 1e-4 / 2 * table[batch].square().sum() / len(batch)).backward()
                optimizer.step()
        user_vectors, item_vectors = convolved().detach().split(train.shape)
        return Model(lambda users: user_vectors[users] @ item_vectors.T)


class PlainNcf(Recommender):
    """The usual loop, with the sizes of `ncf` and by default the paper's steps."""

    epochs: int = 4
    learning_rate: float = 0.001
    batch_size: int = 256

    def fit(self, data):
        train, (users, items) = data.train, pairs_of(data)
        rated = torch.tensor(train.interactions().toarray() > 0)
        tables = nn.ModuleList(nn.Embedding(count, 32) for count in 2 * train.shape)
        for table in tables:
            nn.init.normal_(table.weight, std=0.01)
        tower = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 16), nn.ReLU(), nn.Linear(16, 8), nn.ReLU())
        head = nn.Linear(32 + 8, 1)

        def logits(users, items):
            deep = tower(torch.cat([tables[2](users), tables[3](items)], -1))
            return head(torch.cat([tables[0](users) * tables[1](items), deep], -1))[..., 0]

        optimizer = torch.optim.Adam(nn.ModuleList([tables, tower, head]).parameters(), self.learning_rate)
        all_users, labels = users.repeat(5), (torch.arange(5 * len(users)) < len(users)).float()
        for _ in range(self.epochs):
            all_items = torch.cat([items, unrated_items(users.repeat(4), rated)])
            for batch in torch.randperm(len(labels)).split(self.batch_size):
                optimizer.zero_grad()
                binary_cross_entropy_with_logits(logits(all_users[batch], all_items[batch]), labels[batch]).backward()
                optimizer.step()
        catalogue = torch.arange(train.n_items)
        return Model(lambda users: torch.stack([logits(user.expand_as(catalogue), catalogue) for user in users]))


@cache
def scenario_of(name):
    return Scenario(synthetic() if name == "synthetic" else real_dataset(name))


def fit_and_rank(benchmark, recommender, name, group, rounds):
    scenario = scenario_of("synthetic" if benchmark.disabled else name)
    for warm_up in (Ials(sweeps=1), LightGcn(epochs=1)):  # the split, the compiled kernels and torch.optim
        scenario.evaluate(warm_up, Threat())
    benchmark.group = f"{group} on {name}"
    metrics = benchmark.pedantic(scenario.evaluate, (recommender, Threat()), rounds=rounds).metrics
    benchmark.extra_info["ndcg@10"] = metrics["ndcg@10"]
    chance = scenario.evaluate(Constant(), Threat()).metrics["ndcg@10"]
    assert metrics["ndcg@10"] > chance


class Constant(Recommender):
    def fit(self, data):
        return Model(lambda users: np.zeros((len(users), data.train.n_items), dtype=np.float32))


@pytest.mark.parametrize("recommender", [IALS, ImplicitAls()], ids=["robench", "implicit"])
@pytest.mark.parametrize("name", ["ml-100k", "ml-1m"])
def test_ials(benchmark, name, recommender):
    fit_and_rank(benchmark, recommender, name, "ials", rounds=3)


@pytest.mark.parametrize("recommender", [LightGcn(epochs=50), PlainLightGcn()], ids=["robench", "plain-torch"])
def test_lightgcn(benchmark, recommender):
    fit_and_rank(benchmark, recommender, "ml-100k", "lightgcn", rounds=1)


@pytest.mark.parametrize(
    "recommender",
    [Ncf(epochs=8), Ncf(epochs=4, learning_rate=0.01), PlainNcf(), PlainNcf(batch_size=2048, learning_rate=0.002)],
    ids=["robench", "robench-four-epochs", "plain-torch", "plain-torch-large-batches"],
)
def test_ncf(benchmark, recommender):
    fit_and_rank(benchmark, recommender, "ml-100k", "ncf", rounds=1)
