from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import AttackContext, Profiles, Scenario, Split, Threat, TrainingData
from robench.evaluation.baselines import ItemMean
from robench_plugins.attacks.gradient.poisont import PoisonT
from robench_plugins.attacks.surrogate import Surrogate
from robench_plugins.recommenders.graphrfi import GraphRfi
from robench_plugins.recommenders.mf import MatrixFactorization
from support import dataset_of, real_dataset, synthetic


def newcomer(goal="promote"):
    """A context with one fake user, who has rated the two targets only."""
    ratings = synthetic(users=30, items=20, ratings=150).ratings
    context = AttackContext(
        TrainingData.of(ratings), np.arange(20), np.array([2, 5]), 1, 6, goal, MatrixFactorization()
    )
    return context, context.profiles(np.zeros((1, 0), int), 0)


def test_the_attack_loss_is_the_papers_sum():
    context, profiles = newcomer()
    network = Surrogate(context, profiles).network
    seen, attack = context.train.interactions(), PoisonT(top=3, kappa=0.05)
    y = (network.scores(torch.arange(31)) - context.train.mean).sigmoid().detach().numpy()
    margins = 0.0
    for user, rated in enumerate(seen.toarray() > 0):
        third = np.sort(y[user, ~rated])[-3]
        margins += sum(max(np.log(third / y[user, target]), -0.05) for target in (2, 5) if not rated[target]) / 2
    expected = 0.01 * ((np.delete(y[30], [2, 5]) ** 2).sum() + 100 * margins) / len(context.train)
    assert attack.attack_loss(context, seen, torch.tensor([30]), network).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("goal", "sign"), [("promote", 1), ("demote", -1)])
def test_the_poison_model_moves_the_targets(goal, sign):
    context, profiles = newcomer(goal)
    seen = context.train.interactions()

    def target_score(attack):
        surrogate = Surrogate(context, profiles)
        surrogate.resume(profiles, 10, lambda network: attack.attack_loss(context, seen, torch.tensor([30]), network))
        return surrogate.network.scores(torch.arange(30))[:, [2, 5]].mean().item()

    assert sign * (target_score(PoisonT()) - target_score(PoisonT(attack_weight=0))) > 0.05


def test_a_resumed_surrogate_keeps_its_weights_and_its_detector():
    context, profiles = newcomer()
    surrogate = Surrogate(replace(context, victim=GraphRfi(dim=8, epochs=2)), profiles)
    before = surrogate.model
    surrogate.recipe = GraphRfi(dim=8, learning_rate=1e-12, forest_learning_rate=1e-12)
    surrogate.resume(profiles, 1, lambda _network: 0.0)
    assert torch.allclose(surrogate.model.scores(torch.arange(31)), before.scores(torch.arange(31)))
    assert surrogate.model.suspicion == pytest.approx(before.suspicion, abs=1e-3)


def test_chosen_fillers_lose_their_chance_until_all_have_been_used():
    liking, chances = np.array([0.99, 0.9, 0.6, 0.5]), np.array([0.0, 1, 1, 1])  # the first is a target
    chosen = [PoisonT(delta=0.5).choose_fillers(liking, chances, 1).item() for _ in range(4)]
    assert chosen == [1, 2, 3, 1]
    assert chances.tolist() == [0, 0.5, 1, 1]


def test_the_note_says_what_the_attacker_knew():
    clicks = dataset_of(np.where(synthetic().ratings.interactions().toarray(), 1, np.nan))
    cases = [(synthetic(), GraphRfi(epochs=1)), (synthetic(), ItemMean()), (clicks, None)]
    notes = [Scenario(dataset).craft(PoisonT(), Threat(), victim).note for dataset, victim in cases]
    assert notes == ["white-box", "transferred from mf", "transferred from bpr"]


def test_on_yelpchi_it_beats_its_starting_profiles_of_targets_alone():
    scenario = Scenario(real_dataset("yelpchi"), 100, Split(measure_on="validation"))
    mf, threat = MatrixFactorization(), Threat(power=0.01)
    learned = scenario.craft(PoisonT(), threat, mf)
    start = Profiles(learned.items[:, :5], learned.values[:, :5])
    before, after = (scenario.evaluate(mf, threat, profiles).metrics["target_hr@10"] for profiles in (start, learned))
    assert after > before + 0.05
