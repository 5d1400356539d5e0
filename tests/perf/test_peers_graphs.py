"""The graph models beside a plain loop with their papers' batches, on Last.fm and one thread.

The plain loop stops once it has our model's validation NDCG, or has taken 12 times as long. Its checks are not
timed. Untimed runs use a small synthetic log.
"""

import time

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, dropout, leaky_relu, normalize, softplus

from robench import NegativeSampler, Scenario, Split
from robench.training.stopping import Validation
from support import method, real_dataset, synthetic

PATIENCE = 12


def adjacency(edges, size, by_rows=False):
    both = torch.cat([edges, edges.flip(0), torch.arange(size).repeat(2, int(by_rows))], 1)
    degrees = both[0].bincount(minlength=size).float()
    weights = 1 / degrees[both[0]] if by_rows else (degrees[both[0]] * degrees[both[1]]).rsqrt()
    return torch.sparse_coo_tensor(both, weights, (size, size), check_invariants=True).coalesce()


class Plain(nn.Module):
    def __init__(self, name, data):
        super().__init__()
        self.name, self.n_users, size = name, data.train.n_users, sum(data.train.shape)
        self.edges = torch.stack([data.tensor(data.train.users), self.n_users + data.tensor(data.train.items)]).long()
        self.graph = adjacency(self.edges, size, by_rows=name == "ngcf")
        self.table = nn.Parameter(nn.init.xavier_uniform_(torch.empty(size, 64)))
        if name == "sgl":  # from so small a start, its contrastive loss drowns the other for thousands of steps
            nn.init.normal_(self.table, std=0.1)
        self.dense = nn.ModuleList(nn.Linear(64, 64) for _ in range(6 * (name == "ngcf")))

    def layers(self, graph, noise=0.0):
        layers = [layer := self.table]
        for depth in range(3):
            spread = torch.sparse.mm(graph, layer)
            if self.dense:
                first, second = self.dense[2 * depth : 2 * depth + 2]
                spread = dropout(
                    leaky_relu(first(spread), 0.2) + leaky_relu(second(spread * layer), 0.2), 0.1, self.training
                )
            layers.append(
                layer := spread + noise * spread.sign() * normalize(torch.rand_like(spread)) if noise else spread
            )
        return layers

    def final(self, layers):
        if self.dense:
            return torch.cat([layers[0], *map(normalize, layers[1:])], 1)
        return torch.stack(layers["simgcl" in self.name :]).mean(0)

    def loss(self, batch, thinned):
        nodes = self.final(layers := self.layers(self.graph, 0.2 * (self.name == "xsimgcl")))
        user, liked, other = nodes[batch].unbind(1)
        total = softplus((user * (other - liked)).sum(1)).mean() + 5e-5 * self.table[batch].square().sum() / len(batch)
        if self.name == "ngcf":
            return total
        if self.name == "xsimgcl":
            views = nodes, layers[1]
        else:
            views = [self.final(self.layers(*how)) for how in thinned or [(self.graph, 0.1)] * 2]
        for group in (batch[:, 0].unique(), batch[:, 1].unique()):
            first, second = (normalize(view[group]) for view in views)
            total = total + 0.05 * cross_entropy(first @ second.T / 0.2, torch.arange(len(group)))
        return total

    def epochs(self, data):
        optimizer, sampler = torch.optim.Adam(self.parameters(), 0.001), NegativeSampler(data)
        while True:
            self.train()
            views = [self.edges[:, torch.rand(len(data.train)) > 0.1] for _ in range(2 * (self.name == "sgl"))]
            thinned = [(adjacency(edges, len(self.table)),) for edges in views]
            triples = torch.stack([*self.edges, self.n_users + sampler.draw(self.edges[0])], 1)
            for batch in triples[torch.randperm(len(triples))].split(1024 if self.dense else 2048):
                optimizer.zero_grad()
                self.loss(batch, thinned).backward()
                optimizer.step()
            yield

    def scorer(self):
        nodes = self.eval().final(self.layers(self.graph))
        return lambda users: nodes[users] @ nodes[self.n_users :].T


@pytest.mark.parametrize("name", ["ngcf", "sgl", "simgcl", "xsimgcl"])
def test_time_to_equal_accuracy(benchmark, name):
    timed = not benchmark.disabled
    data = (
        Scenario(real_dataset("lastfm"), split=Split(by="published")) if timed else Scenario(synthetic())
    ).clean_data()
    ndcg = torch.no_grad()(Validation(data, predicts_ratings=False))
    method("recommender", name, epochs=1).fit(data)  # loads the compiled code
    started = time.process_time()
    model = benchmark.pedantic(method("recommender", name, **{} if timed else {"epochs": 30}).fit, (data,), rounds=1)
    ours, goal = time.process_time() - started, ndcg(model.scores)
    plain, theirs, reached = Plain(name, data), 0.0, 0.0
    epochs = plain.epochs(data)
    while not theirs or (timed and reached < goal and theirs < PATIENCE * ours):
        started = time.process_time()
        next(epochs)
        theirs += time.process_time() - started
        with torch.no_grad():
            reached = ndcg(plain.scorer())
    benchmark.extra_info.update(seconds=ours, plain_seconds=theirs, goal=goal, plain_ndcg=reached)
    assert 0 < reached < goal or timed
