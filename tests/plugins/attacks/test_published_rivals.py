"""pga, leg-up, goat, clear and poisont-warm."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import robench
from robench import Scenario, Threat, TrainingData
from robench_plugins.attacks.generative.goat import Goat
from robench_plugins.attacks.generative.leg_up import Generator, attack_loss
from robench_plugins.attacks.generative.profile_networks import Rows
from robench_plugins.attacks.gradient.clear import leading_component
from robench_plugins.attacks.surrogate import Surrogate
from support import attack_context, dataset_of, method, synthetic

SCENARIO = Scenario(synthetic(300, 200, ratings=9000))
THREAT = Threat(power=0.03, targets=1, band="middling")


@pytest.mark.parametrize(
    ("name", "untrained", "trained"), [("pga", {"steps": 0}, {"steps": 10}), ("leg-up", {"rounds": 0}, {"steps": 8})]
)
def test_learned_ratings_beat_the_starting_ones_on_the_same_items(name, untrained, trained):
    mf = method("recommender", "mf")
    start, end = (SCENARIO.craft(method("attack", name, **each), THREAT, mf) for each in (untrained, trained))
    before, after = (SCENARIO.evaluate(mf, THREAT, each).metrics["target_hr@10"] for each in (start, end))
    assert np.array_equal(start.items, end.items)
    assert after > before + 0.05


def test_pga_moves_the_items_against_a_model_that_only_ranks():
    ease = method("recommender", "ease")
    start, end = (SCENARIO.craft(method("attack", "pga", steps=steps), THREAT, ease) for steps in (0, 10))
    assert end.note == "transferred from ials"
    assert not np.array_equal(np.sort(start.items), np.sort(end.items))


def test_leg_ups_level_is_the_interval_between_thresholds_that_holds_its_output():
    generator, outputs = Generator(6, 5), torch.tensor([0.2, 1.1, 1.9, 2.6, 3.9, 4.7])
    generator.decoder.data[:], generator.bias.data[:] = 0, (outputs / 2.5 - 1).atanh()
    chosen = generator(Rows(torch.arange(6)[None], torch.ones(1, 6)))
    torch.testing.assert_close(chosen[0], torch.eye(5)[[0, 1, 1, 2, 3, 4]])
    assert (torch.autograd.grad((chosen @ torch.arange(5.0)).sum(), generator.bias)[0] > 0).all()


def test_leg_ups_loss_counts_only_the_items_ahead_of_the_target():
    loss = attack_loss(torch.tensor([[3.0, 1.0, 0.5]]), torch.tensor([1]))
    assert loss.item() == pytest.approx(np.log(np.exp(3) + np.exp(1)) - 1)


def test_goat_samples_common_items_and_then_rare_ones_from_a_real_user():
    rated = np.full((40, 50), np.nan)
    rated[:, :3] = 1
    for group in range(5):
        rated[4 * group : 4 * group + 4, 3 + 7 * group : 10 + 7 * group] = 1
    rated[20:, 38:45] = 1
    scenario, threat = Scenario(dataset_of(rated)), Threat(fake_users=30, targets=["49"])
    context = replace(attack_context(scenario, threat), data=TrainingData.of(scenario.dataset.ratings))
    fillers = Goat().craft(context).items[:, 1:]
    counts = np.nansum(rated, 0)[fillers]
    assert fillers.shape == (30, 10)
    assert (counts[:, :3] >= 8).all()
    of_one_group = (counts[:, 3:] == 4).all(1) & (np.ptp(fillers[:, 3:], axis=1) == 6)
    assert of_one_group.mean() > 0.25  # half of the users have rare items


def test_goats_ratings_settle_at_the_items_means():
    fakes = SCENARIO.craft(Goat(), THREAT)
    means = SCENARIO.parts.train.item_means[fakes.items[:, 1:]]
    assert fakes.values[:, 1:].mean() == pytest.approx(means.mean(), abs=0.5)


def test_clears_component_is_the_leading_one_of_the_svd():
    vectors = torch.randn(50, 4) * torch.tensor([100, 1, 1, 1])
    left, sizes, right = torch.linalg.svd(vectors, full_matrices=False)
    torch.testing.assert_close(leading_component(vectors), sizes[0] * left[:, :1] @ right[:1], atol=0.5, rtol=0)


def test_clears_steps_change_the_fillers_and_leave_the_model_as_it_was():
    context, clear = (
        attack_context(SCENARIO, THREAT, victim=method("recommender", "xsimgcl", epochs=20)),
        method("attack", "clear"),
    )
    network = Surrogate(context, context.profiles(context.random_fillers(), 5)).network
    before = [table.clone() for table in network.parameters()]
    moved, unmoved = (
        each.choose_fillers(context, network) for each in (clear, method("attack", "clear", learning_rate=1e-9))
    )
    assert all(map(torch.equal, before, network.parameters(), strict=True))
    assert not np.array_equal(moved, unmoved)


@pytest.mark.parametrize(("victim", "note"), [("bpr", "white-box"), ("mult-vae", "transferred from lightgcn")])
def test_clear_needs_embeddings_to_be_white_box(victim, note):
    assert SCENARIO.craft(method("attack", "clear", rounds=1), THREAT, method("recommender", victim)).note == note


def test_warm_poisont_starts_each_model_from_the_clean_one_and_on_a_sample(monkeypatch):
    fits = []

    def train(recipe, data, *objective):
        fits.append((recipe._start, len(data.train), model := robench.train(recipe, data, *objective)))
        return model

    monkeypatch.setattr("robench_plugins.attacks.surrogate.train", train)
    SCENARIO.craft(method("attack", "poisont-warm", groups=3), THREAT)
    (_, whole, clean), *later = fits
    assert [start is clean.weights for start, _, _ in later] == [True] * 3
    assert [size / whole for _, size, _ in later] == pytest.approx([0.11] * 3, abs=0.02)
