import numpy as np
import pytest
import torch
from scipy import stats

from robench import Batch, MethodError, NegativeSampler, Objective, TrainingData, edge_dot, edge_sum, seeded, train
from robench.devices import CPU
from robench_plugins.recommenders.mf import MatrixFactorization
from support import dataset_of, synthetic

ROWS, COLUMNS = torch.tensor([0, 0, 1, 3, 3]), torch.tensor([2, 1, 1, 0, 2])


def tables():
    generator = torch.Generator().manual_seed(0)
    shapes = (4, 3), (3, 3), (5,)
    return [torch.randn(shape, dtype=torch.float64, generator=generator, requires_grad=True) for shape in shapes]


def test_edge_operations_equal_their_plain_forms():
    left, right, weights = tables()
    assert torch.allclose(edge_dot(left, right, ROWS, COLUMNS), (left @ right.T)[ROWS, COLUMNS])
    adjacency = torch.zeros(4, 3, dtype=torch.float64).index_put((ROWS, COLUMNS), weights)
    assert torch.allclose(edge_sum(weights, right, ROWS, COLUMNS, 4), adjacency @ right)


@pytest.mark.parametrize("check", [torch.autograd.gradcheck, torch.autograd.gradgradcheck])
def test_edge_derivatives_match_finite_differences(check):
    left, right, weights = tables()
    assert check(lambda a, b: edge_dot(a, b, ROWS, COLUMNS), (left, right))
    assert check(lambda w, b: edge_sum(w, b, ROWS, COLUMNS, 4), (weights, right))


@pytest.mark.parametrize("shift", [-1, 1])
def test_an_edge_outside_its_table_raises(shift):
    left, right, _ = tables()
    with pytest.raises(IndexError):
        edge_dot(left, right, ROWS + shift, COLUMNS)


def test_negatives_are_uniform_over_unrated_items_and_a_full_profile_ends():
    nan = np.nan
    data = TrainingData.of(dataset_of([[1, nan, 1, nan, nan, 1], [1, 1, 1, 1, 1, 1], [nan, 1, 1, 1, 1, 1]]).ratings)
    sampler = NegativeSampler(data)
    with seeded(0, CPU):
        drawn = sampler.draw(torch.arange(3).repeat_interleave(3000)).view(3, -1).numpy()
    counts = np.bincount(drawn[0], minlength=6)
    assert counts[[0, 2, 5]].sum() == 0
    assert stats.chisquare(counts[[1, 3, 4]]).pvalue > 0.001
    assert set(drawn[2]) == {0}
    assert sampler.has_negatives(torch.arange(3)).tolist() == [True, False, True]


def test_an_epoch_holds_each_example_once():
    whole = Batch(torch.arange(10), torch.arange(10) * 2, torch.arange(10.0))
    batches = list(whole.split(4))
    assert sorted(len(batch.users) for batch in batches) == [3, 3, 4]
    assert sorted(torch.cat([batch.users for batch in batches]).tolist()) == list(range(10))
    assert all(torch.equal(batch.items, 2 * batch.users) for batch in batches)


def test_a_diverging_loss_fails_with_a_reason():
    with pytest.raises(MethodError, match="diverged"):
        train(MatrixFactorization(learning_rate=1e20), TrainingData.of(synthetic().ratings))


def test_a_model_that_cannot_fit_is_refused_before_it_is_built():
    with pytest.raises(MethodError, match="GB of memory is free"):
        train(MatrixFactorization(dim=10**10), TrainingData.of(synthetic().ratings))


def test_an_objective_has_its_parameters_trained_and_its_suspicion_recorded():
    class Drifting(Objective):
        def __init__(self, network, data):
            super().__init__()
            self.level = torch.nn.Parameter(torch.zeros(data.train.n_users))

        def forward(self, network, batch):
            return super().forward(network, batch) - self.level.sum()

        def suspicion(self, network):
            return self.level

    model = train(MatrixFactorization(epochs=4), TrainingData.of(synthetic().ratings), Drifting)
    # Adam steps by its rate, which the schedule halves in the last of four epochs.
    assert [scores[0] for scores in model.suspicion_history] == pytest.approx([0.01, 0.02, 0.03, 0.035])
