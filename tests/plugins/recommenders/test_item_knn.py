from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import Scale, TrainingData
from robench_plugins.recommenders.item_knn.batched import batched_scores, batched_votes
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import dataset_of, synthetic


@pytest.fixture(scope="module")
def data():
    """More items than one block of the kernels, and users and items without ratings."""
    train = synthetic(200, 150, ratings=2500).ratings
    return TrainingData.of(train.select((train.users % 17 > 0) & (train.items % 19 > 0)))


def by_definition(train, users, neighbours=None):
    """The scores of a model that is trained on these users, with sets and in float64."""
    raters = [set(train.users[train.items == item]) & set(users) for item in range(train.n_items)]
    jaccard = np.array([[len(a & b) / max(len(a | b), 1) for b in raters] for a in raters])
    if neighbours:
        np.fill_diagonal(jaccard, 0)
        np.put_along_axis(jaccard, np.argsort(-jaccard, kind="stable")[:, neighbours:], 0, 1)
    scores = np.zeros((len(users), train.n_items))
    for row, user in enumerate(users):
        own = train.users == user
        days = (train.times[own].max(initial=0) - train.times[own]) / 86_400
        scores[row] = (train.values[own] * 0.5 ** (days / 30)) @ jaccard[train.items[own]]
    return scores, np.array([bool(known) for known in raters])


def test_scores_follow_the_definition(data):
    expected, everyone = by_definition(data.train, range(200))[0], torch.arange(200)
    np.testing.assert_allclose(ItemKnn().fit(data).scores(everyone), expected, rtol=1e-5)
    np.testing.assert_allclose(batched_scores(data, ItemKnn().weights(data.train))(everyone), expected, rtol=1e-5)


@pytest.mark.parametrize("neighbours", [1, 7, 1000])
def test_only_the_nearest_neighbours_count(data, neighbours):
    scores = ItemKnn(neighbours=neighbours).fit(data).scores(torch.arange(200))
    np.testing.assert_allclose(scores, by_definition(data.train, range(200), neighbours)[0], rtol=1e-5)


def test_cosine_similarity(data):
    recipe, rated = ItemKnn(similarity="cosine", half_life=None), data.train.interactions().toarray()
    unit = rated / np.sqrt(np.maximum(rated.sum(0), 1))
    np.testing.assert_allclose(
        recipe.fit(data).scores(torch.arange(200)), data.train.matrix() @ unit.T @ unit, rtol=1e-5
    )
    assert recipe.vote(data, np.arange(5)[None], np.arange(1), 1) is None  # so an ensemble uses this model too


def in_batches(data, samples, seeds, top):
    return batched_votes(data, ItemKnn().weights(data.train), samples, top)


def on_cuda(data, samples, seeds, top):
    return ItemKnn().vote(replace(data, device=torch.device("cuda")), samples, seeds, top)


@pytest.mark.parametrize("vote", [ItemKnn().vote, in_batches, pytest.param(on_cuda, marks=pytest.mark.cuda)])
@pytest.mark.parametrize(("size", "top"), [(1, 2), (3, 40), (12, 5), (90, 1)])
def test_votes_are_the_best_unrated_items_of_the_sample(data, vote, size, top):
    rng, rated = np.random.default_rng(size), data.train.interactions().toarray() > 0
    samples = np.sort([rng.choice(200, size, replace=False) for _ in range(3)])
    with torch.device("meta"):  # a tensor that does not name its device would raise
        all_votes = vote(data, samples, np.arange(3), top)
    for sample, votes in zip(samples, all_votes, strict=True):
        scores, occurs = by_definition(data.train, sample)
        scores[rated[sample] | ~occurs] = -1
        best = -np.sort(-scores)[:, :top]
        assert np.array_equal(votes < 0, best < 0)
        np.testing.assert_allclose(np.take_along_axis(scores, votes, 1)[votes >= 0], best[votes >= 0], rtol=1e-5)
        assert all(len(set(own[own >= 0])) == (own >= 0).sum() for own in votes)


def test_counts_do_not_overflow_in_a_large_log():
    matrix = np.ones((70_000, 2))
    matrix[:3500, 1] = np.nan
    scores = ItemKnn().fit(TrainingData.of(dataset_of(matrix).ratings)).scores(torch.arange(1))
    np.testing.assert_allclose(scores, [[1, 0.95]], rtol=1e-6)


def test_any_scale_gives_the_same_weights(data):
    train = data.train
    shifted = replace(train, values=5 * train.values - 15, scale=Scale((-10, -5, 0, 5, 10)))
    assert np.array_equal(ItemKnn().weights(shifted), ItemKnn().weights(train))
    assert np.array_equal(ItemKnn(half_life=None).weights(train), train.values)
    assert ItemKnn(half_life=1e-9).weights(train).min() > 0


@pytest.mark.parametrize("similarity", ["jaccard", "cosine"])
def test_sparse_similarities_give_the_same_scores(monkeypatch, similarity):
    data, users = TrainingData.of(synthetic(200, 150).ratings), torch.arange(200)
    dense = ItemKnn(similarity=similarity).fit(data).scores(users)
    monkeypatch.setattr("robench_plugins.recommenders.item_knn.model.SPARSE_SHARE", 100)
    torch.testing.assert_close(ItemKnn(similarity=similarity).fit(data).scores(users), dense)
