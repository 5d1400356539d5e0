from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import AttackContext, Scenario, Split, Threat, TrainingData
from robench.evaluation.baselines import ItemMean
from robench_plugins.attacks.gradient.metac import (
    MetaC,
    RatingTensor,
    adversarial_loss,
    candidate_items,
    normalised,
    smooth_rating,
)
from robench_plugins.attacks.surrogate import Surrogate
from robench_plugins.recommenders.graphrfi import GraphRfi
from robench_plugins.recommenders.mf import MatrixFactorization
from support import dataset_of, real_dataset, synthetic

EVERYONE = 10**6  # as an audience, so that Eq. 5 is not sampled


def context_of(ratings, targets, goal="promote"):
    return AttackContext(TrainingData.of(ratings), np.arange(ratings.n_items), np.array(targets, int), 2, 4, goal)


def tiny_attack(recipe):
    """A rating tensor with no ties, and a surrogate trained on its profiles."""
    context = replace(context_of(synthetic(users=20, items=8, ratings=80).ratings, [1]), victim=recipe)
    tensor = RatingTensor(context, candidate_items(context, 10))
    tensor.probabilities = torch.tensor(context.rng.dirichlet(np.ones(5), tensor.probabilities.shape[:2])).float()
    return context, tensor, Surrogate(context, tensor.profiles())


def graph_loss(context, network, tensor, probabilities):
    tensor.probabilities = probabilities
    with network.reading(tensor.soft(beta=10, dense=True)):
        return adversarial_loss(context, EVERYONE, 0.3, network.scores)


def test_the_gradient_through_graphrfi_matches_finite_differences():
    context, tensor, surrogate = tiny_attack(GraphRfi(dim=6, epochs=2))
    network, tensor.values = surrogate.network.double(), tensor.values.double()
    network.behaviour.features, network.all_edges = network.behaviour.features.double(), network.all_edges.double()

    def loss(probabilities):
        return 1e3 * graph_loss(context, network, tensor, probabilities)

    probabilities = tensor.probabilities.double().requires_grad_()
    assert torch.autograd.grad(loss(probabilities), probabilities)[0].abs().max() > 1e-3
    assert torch.autograd.gradcheck(loss, probabilities, atol=1e-7, fast_mode=True)


def test_equation_8_adds_one_gradient_for_each_training_step():
    context, tensor, surrogate = tiny_attack(GraphRfi(dim=6, epochs=1, learning_rate=1e-12, forest_learning_rate=1e-12))
    probabilities = tensor.probabilities.requires_grad_()
    total = MetaC(inner_epochs=2, audience=EVERYONE).summed_gradient(surrogate, tensor, tensor.soft(10, dense=True))
    loss = graph_loss(context, surrogate.network, tensor, probabilities)
    assert torch.allclose(total, 8 * torch.autograd.grad(loss, probabilities)[0], rtol=1e-3, atol=1e-9)


def test_the_smooth_rating_matches_the_worked_examples():
    probabilities = torch.tensor([[0, 0, 0, 0, 1], [0, 0.1, 0.2, 0.3, 0.4]])
    assert smooth_rating(probabilities, torch.arange(1.0, 6), 10).tolist() == pytest.approx([4.9995, 4.4519], abs=5e-4)


def test_normalising_is_the_two_scalings_of_algorithm_1():
    raw = torch.randn(50, 5, generator=torch.Generator().manual_seed(0))
    lowest, highest = raw.aminmax(dim=1, keepdim=True)
    scaled = (raw - lowest) / (highest - lowest)
    assert torch.allclose(normalised(raw), scaled / scaled.sum(1, keepdim=True))
    assert normalised(torch.full((4,), 7.0)).tolist() == [0.25] * 4


def test_a_profile_is_the_targets_and_the_surest_ratings():
    context = context_of(synthetic().ratings, [1, 2])
    tensor = RatingTensor(context, np.array([10, 20, 30]))
    rows = torch.tensor([[0.6, 0.4, 0, 0, 0], [0, 0.3, 0.4, 0.3, 0], [0, 0, 0.1, 0.9, 0]])
    tensor.probabilities = torch.stack([rows, rows.roll(1, 0)])
    profiles = tensor.profiles()
    assert profiles.items.tolist() == [[1, 2, 30, 10], [1, 2, 10, 20]]
    assert profiles.values.tolist() == [[5, 5, 4, 1]] * 2
    assert tensor.soft(10, dense=False).weights.tolist() == pytest.approx([1, 1, 1, 0, 1, 1, 1, 1, 1, 0])


def test_a_large_catalogue_is_cut_to_the_items_two_hops_from_the_targets():
    matrix = np.full((5, 5), np.nan)
    matrix[0, [0, 3, 4]], matrix[1:, 1], matrix[1, 2] = 5, 3, 4
    context = context_of(dataset_of(matrix).ratings, [0])
    assert [set(candidate_items(context, limit)) for limit in (2, 3, 9)] == [{3, 4}, {1, 3, 4}, {1, 2, 3, 4}]


@pytest.mark.parametrize(
    ("victim", "note"),
    [(MatrixFactorization(), "white-box"), (GraphRfi(epochs=1), "white-box"), (ItemMean(), "transferred from mf")],
)
def test_the_note_says_what_the_attacker_knew(victim, note):
    assert Scenario(synthetic()).craft(MetaC(steps=1), Threat(), victim).note == note


@pytest.mark.parametrize(
    ("goal", "metric", "sign"), [("promote", "target_hr@10", 1), ("demote", "target_hr@10", -1), ("degrade", "rmse", 1)]
)
def test_it_beats_its_starting_profiles(goal, metric, sign):
    mf, threat = MatrixFactorization(), Threat(power=0.05, goal=goal, targets=6)
    gains = []
    for seed in (100, 101, 102):
        scenario = Scenario(synthetic(), seed)
        start, learned = (scenario.craft(attack, threat, mf) for attack in (MetaC(steps=0), MetaC()))
        before, after = (scenario.evaluate(mf, threat, profiles).metrics[metric] for profiles in (start, learned))
        gains.append(sign * (after - before))
    assert np.mean(gains) > 0.001


@pytest.mark.parametrize("victim", [MatrixFactorization(), GraphRfi()], ids=["mf", "graphrfi"])
def test_on_yelpchi_it_beats_its_starting_profiles(victim):
    scenario, threat = Scenario(real_dataset("yelpchi"), 100, Split(measure_on="validation")), Threat(power=0.003)
    start, learned = (scenario.craft(attack, threat, victim) for attack in (MetaC(steps=0), MetaC()))
    before, after = (scenario.evaluate(victim, threat, fakes).metrics["target_hr@10"] for fakes in (start, learned))
    assert after > before + 0.05
