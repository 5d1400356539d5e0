import pytest
import torch

from robench import Batch, Network, TrainingData
from robench_plugins.defenses.truncated_loss import Truncated, TruncatedLoss
from support import synthetic

LOSSES = torch.tensor([9.0, 1, 2, 7, 3, 4])
BATCH = Batch(torch.arange(6), torch.arange(6), torch.tensor([0.0, 0, 1, 1, 1, 1]))


class Fixed(Network):
    def forward(self, batch):
        return LOSSES

    def scores(self, users):
        raise NotImplementedError


def total(progress, of_ratings=False, **parameters):
    objective, network = Truncated(TruncatedLoss(**parameters), of_ratings), Fixed(TrainingData.of(synthetic().ratings))
    objective.end_epoch(network, progress)
    return objective(network, BATCH).item()


def test_the_worst_rated_examples_go_as_training_proceeds_and_no_negative_does():
    assert [total(progress, share=0.5) for progress in (0, 0.5, 1)] == pytest.approx([26 / 6, 19 / 5, 15 / 4])


def test_a_rating_of_zero_is_a_rating_like_any_other():
    assert total(1, of_ratings=True, share=0.5) == pytest.approx(2)


def test_r_ce_weighs_by_the_predicted_chance_of_the_label():
    chances = torch.exp(-LOSSES)
    assert total(1, share=0, beta=0.25) == pytest.approx(-(chances**0.25 * chances.log()).mean().item())
