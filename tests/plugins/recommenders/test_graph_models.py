import numpy as np
import pytest
import torch
from torch.nn.functional import leaky_relu, normalize

from robench import TrainingData
from robench_plugins.recommenders.graph.contrast import info_nce
from robench_plugins.recommenders.graph.lightgcn import LightGcn
from support import method, synthetic

DATA = TrainingData.of(synthetic().ratings.without_users(np.arange(200) == 7))
EVERYONE, NODES = torch.arange(200), torch.arange(260)
RATED = torch.tensor(DATA.train.interactions().toarray())
EDGES = torch.block_diag(RATED, RATED.T).roll(200, 1)


def normalised(edges):
    return edges / (edges.sum(1, keepdim=True) * edges.sum(0)).clamp(min=1).sqrt()


def dense_mean(network, powers):
    return sum(normalised(EDGES).matrix_power(power) for power in powers) @ network.table / len(powers)


def dense_ngcf(network):
    mean, outputs = normalize(EDGES + torch.eye(260), p=1), [layer := network.table]
    for first, second in zip(network.dense[::2], network.dense[1::2], strict=True):
        layer = leaky_relu(first(mean @ layer), 0.2) + leaky_relu(second(mean @ layer * layer), 0.2)
        outputs.append(normalize(layer))
    return torch.cat(outputs, 1)


def dense_scores(network, layers):
    nodes = dense_mean(network, range(layers + 1))
    return nodes[:200] @ nodes[200:].T


def assert_same_with_gradients(network, ours, expected):
    torch.testing.assert_close(ours, expected)
    probe, tables = torch.randn_like(ours), list(network.parameters())
    gradients = (torch.autograd.grad((probe * each).sum(), tables, retain_graph=True) for each in (ours, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "dense"),
    [
        ("lightgcn", lambda network: dense_mean(network, [0, 1, 2])),
        ("sgl", lambda network: dense_mean(network, [0, 1, 2])),
        ("simgcl", lambda network: dense_mean(network, [1, 2])),
        ("xsimgcl", lambda network: dense_mean(network, [1, 2])),
        ("ngcf", dense_ngcf),
    ],
)
def test_scores_and_gradients_equal_those_of_the_dense_convolution(name, dense):
    network = method("recommender", name, dim=4, layers=2).build(DATA).eval()
    nodes = dense(network)
    assert_same_with_gradients(network, network.scores(EVERYONE), nodes[:200] @ nodes[200:].T)


def test_a_thinned_graph_lacks_a_share_of_the_ratings_and_has_its_own_degrees():
    view = LightGcn().build(DATA).graph.thinned(0.3).spread(torch.eye(260))
    kept = (view > 0).float()
    torch.testing.assert_close(view, normalised(kept))
    assert kept.equal(kept.T)
    assert (kept <= EDGES).all()
    assert kept.sum() / EDGES.sum() == pytest.approx(0.7, abs=0.03)


def test_the_noise_has_its_length_and_the_signs_of_its_row():
    network, layer = method("recommender", "simgcl", epsilon=0.3).build(DATA), torch.randn(260, 64)
    noise = next(network.noisy_layers(layer)) - layer
    torch.testing.assert_close(noise.norm(dim=1), torch.full((260,), 0.3))
    assert (noise * layer >= 0).all()


def test_simgcls_views_have_the_gradients_of_two_whole_noisy_passes():
    network = method("recommender", "simgcl", dim=4).build(DATA)
    network.embeddings()
    torch.manual_seed(1)
    views = network.views(NODES)
    torch.manual_seed(1)
    passes = [torch.stack(list(network.noisy_layers(normalised(EDGES) @ network.table))).mean(0) for _ in views]
    assert_same_with_gradients(network, torch.cat(views), torch.cat(passes))


def test_xsimgcl_contrasts_its_final_vectors_with_one_of_its_layers():
    network = method("recommender", "xsimgcl", dim=4, epsilon=0, contrasted_layer=2).build(DATA)
    network.embeddings()
    expected = dense_mean(network, [1, 2, 3]), dense_mean(network, [2])
    assert_same_with_gradients(network, torch.cat(network.views(NODES)), torch.cat(expected))
    with pytest.raises(ValueError, match="one of the 3 layer"):
        method("recommender", "xsimgcl", contrasted_layer=4)


def test_info_nce_is_the_papers_formula():
    first, second = normalize(torch.randn(2, 5, 3), dim=2)
    by_node = [-(a @ b) / 0.2 + (second @ a / 0.2).exp().sum().log() for a, b in zip(first, second, strict=True)]
    torch.testing.assert_close(info_nce(first, second, 0.2), torch.stack(by_node).mean())


@pytest.mark.parametrize("name", ["sgl", "simgcl", "xsimgcl"])
def test_the_contrast_spreads_the_items_out(name):
    def crowding(contrast):
        model = method("recommender", name, dim=8, epochs=20, contrast=contrast).fit(DATA)
        return torch.pdist(normalize(model.network.embeddings()[1])).square().mul(-2).exp().mean()

    assert crowding(0.5) < 0.8 * crowding(0)


def test_ranking_follows_further_training():
    network = LightGcn(dim=4).build(DATA).eval()
    with torch.no_grad():
        before = network.scores(EVERYONE)
    network(next(network.batches(None))).sum().backward()
    torch.optim.SGD(network.parameters(), 1.0).step()
    with torch.no_grad():
        assert not torch.allclose(network.scores(EVERYONE), before)
        torch.testing.assert_close(network.scores(EVERYONE), dense_scores(network, 3))
