from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import Batch, MethodError, Scenario, Split, Threat, TrainingData, seeded
from robench.evaluation.baselines import ItemMean
from robench_plugins.recommenders.graphrfi import GraphRfi
from support import real_dataset, synthetic


def built(ratings, **settings):
    data = TrainingData.of(ratings)
    with seeded(0, data.device):
        return GraphRfi(dim=12, **settings).build(data).eval()


def embedding_by_loop(network, layer, own, neighbours, levels):
    """The equations of Section III-A for one node."""
    messages = layer.message(torch.cat([neighbours, network.level_vectors[levels]], 1))
    attention = ((layer.key(messages) + layer.query(own)).relu() @ layer.attend).softmax(0)
    return layer.combine(torch.cat([own, attention @ messages])).relu()


def test_scores_equal_the_papers_equations_node_by_node():
    ratings = synthetic().ratings.without_users(np.arange(200) == 3)
    network = built(ratings)
    for layer in (network.user_layer, network.item_layer):
        layer.attend.data *= 30  # far from a plain mean
    features, (users, items, _), levels = network.behaviour.features, network.ratings, network.levels
    for user, item in [(0, 0), (3, 7), (150, 59)]:
        own, heard = users == user, items == item
        vectors = network.item_vectors
        z_user = embedding_by_loop(network, network.user_layer, features[user], vectors[items[own]], levels[own])
        z_item = embedding_by_loop(network, network.item_layer, vectors[item], features[users[heard]], levels[heard])
        stars = network.head((network.from_user(z_user) + network.from_item(z_item)).relu())
        score = network.scores(torch.tensor([user]))[0, item]
        assert score.item() == pytest.approx(ratings.mean + stars.item(), abs=1e-5)


@pytest.mark.parametrize("hide_batch", [True, False])
def test_a_rating_does_not_see_itself(hide_batch):
    ratings = synthetic().ratings
    row = ratings.indptr[ratings.user_counts.argmin()]
    losses = []
    for value in (1, 5):
        changed = replace(ratings, values=np.where(np.arange(len(ratings)) == row, value, ratings.values))
        network = built(changed, hide_batch=hide_batch)
        # The averages over the whole log are the only other way from the rating to its prediction.
        usual = built(ratings).behaviour
        network.offset, network.behaviour.mean, network.behaviour.spread = ratings.mean, usual.mean, usual.spread
        network.behaviour.features = network.behaviour.of(network.behaviour.histograms)
        batch = Batch(*(column[row : row + 1] for column in network.ratings))
        losses.append(network(batch._replace(values=torch.tensor([3.0]))).item())
    assert (losses[0] == pytest.approx(losses[1], rel=1e-6)) == hide_batch


def test_every_weight_is_trained():
    data = Scenario(synthetic(fraudsters=0.1)).clean_data()
    recipe = GraphRfi(dim=12, dropout=0.5)
    with seeded(0, data.device):
        network = recipe.build(data)
        objective = recipe.objective(network, data)
        objective(network, next(network.batches(None))).backward()
    assert [name for name, x in [*network.named_parameters(), *objective.named_parameters()] if not x.grad.any()] == []


def test_divergence_fails_with_a_reason():
    with pytest.raises(MethodError, match="diverged"):
        GraphRfi(dim=8, epochs=2, learning_rate=1e30).fit(TrainingData.of(synthetic().ratings))


def test_on_yelpchi_it_is_as_accurate_as_the_item_means_and_finds_fraudsters():
    scenario = Scenario(real_dataset("yelpchi"), 100, Split(measure_on="validation"))
    metrics, baseline = (scenario.evaluate(method, Threat()).metrics for method in (GraphRfi(), ItemMean()))
    assert metrics["rmse"] < 1.01 * baseline["rmse"]
    assert metrics["detection_auc"] > 0.55
