import numpy as np
import pytest
import torch
from scipy import stats

from robench import Batch, TrainingData
from robench_plugins.defenses.hard_label import HardLabel
from robench_plugins.joint_detection.behaviour import Behaviour, raw_features
from robench_plugins.joint_detection.forest import LEAF_GAIN, WIDTH, NeuralForest
from robench_plugins.joint_detection.graphsage import MAX_NEIGHBOURS, GraphSage
from robench_plugins.joint_detection.weighting import LABEL_SAMPLE
from robench_plugins.recommenders.mf import MatrixFactorization
from support import dataset_of, synthetic


@pytest.fixture(autouse=True)
def fixed_seed():
    torch.manual_seed(0)


def test_features_are_the_statistics_of_each_users_ratings():
    histograms = np.random.default_rng(0).poisson(0.7, (200, 5))
    stars = np.arange(-2.0, 3)
    features = raw_features(torch.tensor(histograms, dtype=torch.float64), torch.tensor(stars)).numpy()
    assert features.shape == (200, 18)
    for counts, row in zip(histograms, features, strict=True):
        given = np.repeat(stars, counts)
        if not len(given):
            assert not row.any()
            continue
        spread = [np.mean(given < 0), np.mean(given > 0), stats.entropy(counts)]
        summary = [np.median(given), given.max(), given.min(), given.mean()]
        assert row == pytest.approx([*np.log1p(counts), *counts / len(given), np.log1p(len(given)), *spread, *summary])


def test_features_do_not_depend_on_the_units_of_the_scale():
    matrix = np.random.default_rng(0).choice([1, 2, 3, 4, 5, np.nan], (30, 8))
    plain, shifted = (Behaviour(TrainingData.of(dataset_of(m).ratings)).features for m in (matrix, 10 * matrix - 40))
    assert torch.allclose(plain, shifted)


def test_the_forest_equals_a_walk_down_each_tree():
    forest = NeuralForest(inputs=4, trees=3, depth=3).double()
    for weights in forest.parameters():
        weights.data.normal_(0, 0.1 if weights is forest.leaves else 2)
    inputs = torch.randn(6, 4, dtype=torch.float64)
    assert forest.subsets.sum(2).flatten().tolist() == [WIDTH // 2] * 3

    def fake(wide, tree, node):
        if node >= 8:
            return (LEAF_GAIN * forest.leaves[tree, node - 8]).softmax(0)[0]
        subset = forest.subsets[tree, 0]
        gate = (
            (forest.gate_weights[tree, node - 1] * wide)[subset].mean() + forest.gate_bias[tree, node - 1]
        ).sigmoid()
        return gate * fake(wide, tree, 2 * node) + (1 - gate) * fake(wide, tree, 2 * node + 1)

    expected = [sum(fake(wide, tree, 1) for tree in range(3)).item() / 3 for wide in forest.widen(inputs)]
    assert forest(inputs).sigmoid().tolist() == pytest.approx(expected)


def test_graphsage_is_equation_14():
    matrix = np.array([[1, 5, np.nan, 2], [np.nan] * 4, [3, np.nan, 4, np.nan]])
    sage = GraphSage(TrainingData.of(dataset_of(matrix).ratings), dim=6)
    omega = torch.tensor(np.nan_to_num(matrix) / 5, dtype=torch.float32)
    mean = (omega / omega.sum(1, keepdim=True)).nan_to_num() @ sage.items
    expected = sage.combine(torch.cat([mean, sage.features], 1)).relu()
    assert torch.allclose(sage(None), expected, atol=1e-6)
    assert torch.allclose(sage(torch.tensor([2, 0, 2])), expected[[2, 0, 2]], atol=1e-6)


def test_graphsage_samples_a_long_profile_from_the_users_own_items():
    matrix = np.full((2, 200), np.nan)
    matrix[0, :100], matrix[1, 100:] = 4, 5
    sage = GraphSage(TrainingData.of(dataset_of(matrix).ratings), dim=2)
    first, second = (set(row) for row in sage.neighbours.tolist())
    assert len(first) == len(second) == MAX_NEIGHBOURS
    assert MAX_NEIGHBOURS < max(first) < 100 <= min(second)


def weighted_mf(users, **settings):
    data = TrainingData.of(synthetic(users=users).ratings)
    network = MatrixFactorization().build(data)
    return network, HardLabel(**settings).objective(network, data)


@pytest.mark.parametrize("users", [100, 1000], ids=["all users judged", "a sample judged"])
def test_the_recommender_gets_the_gradient_of_the_weighted_loss(users):
    network, objective = weighted_mf(users)
    objective.classifier.layers[-1].weight.data *= 100  # unequal weights
    batch = next(network.batches(50))
    genuine = 1 - objective.logits(network, batch.users).sigmoid().detach()
    expected = (genuine * network(batch)).mean() + network.penalty()
    found, wanted = (torch.autograd.grad(loss, network.item_bias)[0] for loss in (objective(network, batch), expected))
    assert genuine.std() > 0.05
    assert torch.allclose(found, wanted, atol=1e-6)


def test_a_small_batch_does_not_run_the_detector_on_every_user():
    network, objective = weighted_mf(1000)
    judged = []
    objective.classifier.register_forward_hook(lambda _module, _inputs, logits: judged.append(len(logits)))
    objective(network, Batch(*(column[:20] for column in network.ratings)))
    assert judged == [20 + LABEL_SAMPLE]


@pytest.mark.parametrize("detach", [False, True])
def test_the_ratings_train_the_detector_unless_it_is_detached(detach):
    network, objective = weighted_mf(100, detach=detach)
    bias = objective.classifier.layers[-1].bias

    def gradient(values):
        return torch.autograd.grad(objective(network, network.ratings._replace(values=values)), bias)[0]

    outlier = network.ratings.values + 100 * (network.ratings.users == 0)
    assert torch.equal(gradient(network.ratings.values), gradient(outlier)) == detach
