from dataclasses import replace

import numpy as np
import pytest
import torch

from robench import Scenario, Schedule, System, Threat, with_fakes
from robench_plugins.recommenders.mf import MatrixFactorization
from support import built_in, method, real_dataset, synthetic


class Scripted:
    """The accuracy is a function of one weight, which counts the epochs that it has been trained for."""

    tolerance, most_epochs, clear_fall = 0.01, 10**6, 1

    def __init__(self, accuracy):
        self.accuracy, self.weight = accuracy, torch.zeros(())

    def __call__(self, scores):
        return self.accuracy(self.weight.item())

    def progress(self, **options):
        schedule, seen = Schedule(40, self, None, {"weight": self.weight}, **options), []
        while not schedule.done:
            seen.append(schedule.progress)
            self.weight += 1
            schedule.advance()
        return seen


def test_a_model_that_has_settled_keeps_the_fixed_schedule():
    assert Scripted(lambda epochs: min(epochs, 9)).progress() == pytest.approx(np.arange(40) / 40)


def test_training_goes_on_while_the_accuracy_rises_and_the_second_phase_follows_whole():
    progress = np.array(Scripted(lambda epochs: min(epochs, 100)).progress())
    assert 100 < (progress < 0.5).sum() < 250
    assert (np.diff(progress) >= 0).all() and (progress >= 0.5).sum() >= 100 / 3


@pytest.mark.parametrize(("cools", "trained_for"), [(True, 2 + 2), (False, 5)])
def test_an_overfitted_model_goes_back_and_still_gets_a_second_phase(cools, trained_for):
    model = Scripted(lambda epochs: 100 - 3 * abs(epochs - 5) if epochs < 30 else 1)
    assert (model.progress(cools=cools)[-2:] == [0.5, 0.75]) == cools
    assert model.weight == trained_for


def test_a_dip_that_the_second_phase_makes_good_is_not_taken_for_overfitting():
    model = Scripted(lambda epochs: 50 if epochs < 4 else 40 if epochs < 35 else 60)
    model.progress()
    assert model.weight == 40


@pytest.mark.parametrize("defense", [None, "adversarial-training", "pdr"])
@pytest.mark.parametrize("slow", [True, False], ids=["undertrained", "overfitted"])
def test_stopping_beats_the_fixed_schedule_under_poisoning_and_defenses(defense, slow):
    scenario, threat = Scenario(synthetic(300, 100, ratings=6000), 100), Threat(power=0.05)
    settings = {"learning_rate": 0.003} if slow else {"learning_rate": 0.03, "ridge": 0, "ridge_per_rating": 0}
    profiles, shield = scenario.craft(method("attack", "random"), threat), defense and method("defense", defense)
    stopped, fixed = (
        scenario.evaluate(MatrixFactorization(epochs=epochs, **settings), threat, profiles, shield).metrics["rmse"]
        for epochs in (None, 60)
    )
    assert stopped < 0.98 * fixed


@pytest.mark.parametrize("seed", [100, 101])
def test_the_accuracy_that_a_defense_costs_is_not_taken_for_overfitting_and_does_not_undo_it(seed):
    scenario, threat = Scenario(real_dataset("yelpchi"), seed), Threat(power=0.01)
    fakes, pdr = scenario.craft(method("attack", "random"), threat), method("defense", "pdr")
    stopped, fixed = (
        scenario.evaluate(method("recommender", "mf", epochs=n), threat, fakes, pdr).metrics for n in (None, 60)
    )
    assert stopped == fixed


@pytest.mark.parametrize("name", ["mf", "bpr", "ials", "lightgcn", "mult-vae"])
def test_without_validation_data_the_fixed_schedule_applies(name):
    data, recommender = Scenario(synthetic()).clean_data(), method("recommender", name)
    unvalidated = replace(data, validation=data.validation.select(np.arange(0)))
    stated, users = recommender.suited_to(data.train), torch.arange(200)
    assert torch.equal(recommender.fit(unvalidated).scores(users), stated.fit(data).scores(users))


@pytest.mark.parametrize("defense", [None, "bloc-filter", "hard-label"])
@pytest.mark.parametrize("name", ["mf", "bpr", "lightgcn"])
def test_a_warm_start_ends_nearer_to_its_start_than_a_fit_from_scratch(name, defense):
    scenario = Scenario(synthetic())
    system = System(method("recommender", name), defense and method("defense", defense))
    clean = scenario.clean_data("attacker")
    poisoned = replace(with_fakes(clean, scenario.craft(method("attack", "random"), Threat())), seed=1)
    start = system.fit(clean)
    before, warm, cold = (
        model.scores(torch.arange(200)).detach() for model in (start, system.fit(poisoned, start), system.fit(poisoned))
    )
    slack = {"mf": 1.5, "lightgcn": 1.1}.get(name, 1)  # these end near the same minimum from any start
    assert 0 < (warm - before).norm() < slack * (cold - before).norm()


def test_every_iterative_model_stops_by_default():
    for name in built_in("recommender"):
        assert not {key for key, value in method("recommender", name) if key in ("epochs", "sweeps") and value}, name


def test_chance_in_a_small_validation_set_does_not_leave_a_model_undertrained_and_robust():
    scenario, threat = (
        Scenario(synthetic(300, 100), 100),
        Threat(fake_users=24, targets=1, band="cold", profile_size=24),
    )
    fakes = scenario.craft(method("attack", "love-hate"), threat)
    stopped, fixed = (
        scenario.evaluate(method("recommender", "mf", epochs=n), threat, fakes).metrics for n in (None, 60)
    )
    assert stopped["target_hr@10"] == pytest.approx(fixed["target_hr@10"], abs=0.05)
