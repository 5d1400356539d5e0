"""Contract checks for plugin authors. Call one from a test: it raises ``AssertionError`` and names the breach.

Each runs the method through the real harness on small logs, so budgets, untouched inputs and finite scores are
enforced as in a suite. It also checks determinism and device discipline, and repeats the run on CUDA if there is one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch

from robench import registry
from robench.contracts.attack import Attack
from robench.contracts.certifier import Certifier, SystemCertifier
from robench.contracts.defense import Defense
from robench.contracts.detector import Detector
from robench.contracts.method import Method
from robench.contracts.recommender import Recommender, TrainingData
from robench.contracts.system import System
from robench.data.dataset import Dataset
from robench.data.ratings import Ratings
from robench.errors import Skip, explain
from robench.evaluation.certificates import Curve
from robench.evaluation.metrics import Cutoffs, at_cutoffs
from robench.protocol.guard import guarded
from robench.protocol.scenario import Scenario
from robench.protocol.split import Split
from robench.protocol.threat import Threat
from robench.training.network import Examples, Network, Objective
from robench.training.trainer import GradientRecommender

__all__ = ["check_attack", "check_certifier", "check_defense", "check_detector", "check_recommender"]

USERS, ITEMS = 60, 40
THREAT = Threat(fake_users=4, profile_size=8, targets=2, tau=0.5)


def check_recommender(recommender: Recommender) -> None:
    remove_some = registry.method("defense", "remove-anomaly")  # leaves users without ratings

    def exercise(scenario: Scenario) -> object:
        profiles = scenario.craft(registry.method("attack", "random"), THREAT)
        return scenario.evaluate(recommender, THREAT, profiles, remove_some).metrics, _fast_votes(recommender, scenario)

    _check(recommender, exercise)


def check_attack(attack: Attack, victim: Recommender | None = None) -> None:
    """By default the victim is ``mf``, or ``bpr`` on a log without ratings."""

    def craft(scenario: Scenario, **changes: Any) -> object:
        threat = THREAT.model_copy(update={"goal": attack.goals[0]} | changes)
        profiles = scenario.craft(attack, threat, victim or _usual_recommender(scenario))
        _require(len(profiles.items) > 0, "it made no profile")
        return profiles.items.tolist(), profiles.values.tolist(), profiles.times is None or profiles.times.tobytes()

    _check(attack, craft)
    for goal in attack.goals[1:]:
        with _step(attack, f"with the goal '{goal}'"):
            craft(_scenarios()["1 to 5"], goal=goal)
    with _step(attack, "with one fake user and no room for fillers"):
        craft(_scenarios()["1 to 5"], fake_users=1, profile_size=THREAT.n_targets)


def check_defense(defense: Defense, recommender: Recommender | None = None) -> None:
    """By default the recommender is ``mf``, or ``bpr`` on a log without ratings."""

    def exercise(scenario: Scenario, attacked: bool = True) -> object:
        profiles = scenario.craft(registry.method("attack", "random"), THREAT) if attacked else None
        evaluation = scenario.evaluate(recommender or _usual_recommender(scenario), THREAT, profiles, defense)
        return evaluation.metrics, np.asarray(evaluation.suspicion).tolist()

    _check(defense, exercise)
    with _step(defense, "with no attack and no labels"):
        exercise(_scenarios()["half stars"], attacked=False)
    if isinstance(base := recommender or _usual_recommender(_scenarios()["1 to 5"]), GradientRecommender):
        with _step(defense, "on a recommender with an objective of its own"):
            _require(_keeps_objective(defense, base), "it drops that objective: fit it through robench.train")


def check_detector(detector: Detector) -> None:
    def exercise(scenario: Scenario, attacked: bool = True) -> object:
        profiles = scenario.craft(registry.method("attack", "random"), THREAT) if attacked else None
        return np.asarray(scenario.detect(detector, THREAT, profiles).suspicion).tolist()

    _check(detector, exercise)
    with _step(detector, "with no attack and no labels"):
        exercise(_scenarios()["half stars"], attacked=False)


def check_certifier(
    certifier: Certifier | SystemCertifier, recommender: Recommender | None = None, defense: Defense | None = None
) -> None:
    """Its parameters must suit 60 users and 40 items. By default it gets ``user-knn``, or ``item-knn`` for votes."""

    def of_votes(certifier: Certifier, scenario: Scenario) -> Curve:
        base, ballot = recommender or registry.method("recommender", "item-knn"), certifier.ballot()
        half = certifier.models // 2
        votes = scenario.cast(ballot, base, range(certifier.models))
        chunked = scenario.cast(ballot, base, range(half)) + scenario.cast(ballot, base, range(half, certifier.models))
        _require((votes.counts != chunked.counts).nnz == 0, "its votes depend on how the models are chunked")
        return scenario.certify(certifier, votes, THREAT)

    def of_system(certifier: SystemCertifier, scenario: Scenario) -> Curve:
        system = System(recommender or registry.method("recommender", "user-knn"), defense)
        curve, top = scenario.certify_system(certifier, system, THREAT), certifier.top
        e = max(certifier.fake_users)
        threat = THREAT.model_copy(update={"fake_users": e})
        profiles = scenario.craft(registry.method("attack", "segment"), threat) if e else None
        attacked = scenario.measure(system, scenario.poisoned(profiles, threat), [scenario.targets(threat)], [top])
        found = at_cutoffs(attacked.curves, Cutoffs.of(top))
        highest, lowest = curve[e].get(f"certified_target_hr@{top}", 1), curve[e].get(f"certified_precision@{top}", 0)
        _require(found[f"target_hr@{top}"] <= highest + 1e-9, "an attack crosses its ceiling")
        _require(
            found[f"precision@{top}"] >= lowest - 1e-9 or certifier.reference == "clean", "an attack crosses its floor"
        )
        return curve

    def exercise(scenario: Scenario) -> object:
        curve = of_votes(certifier, scenario) if isinstance(certifier, Certifier) else of_system(certifier, scenario)
        for metric, sign in (("precision", -1), ("target_hr", 1)):
            bounds = [
                sign * curve[e].get(f"certified_{metric}@{certifier.top}", 0) for e in sorted(certifier.fake_users)
            ]
            _require(bounds == sorted(bounds), "it certifies more against more fake users")
        return curve

    _check(certifier, exercise)


def _check(method: Method, exercise: Callable[[Scenario], object]) -> None:
    (_, usual), *others = _scenarios().items()
    with _step(method, "on ratings of 1 to 5"):
        first = exercise(usual)
        _require(exercise(usual) == first, "two runs with one seed differ: draw only from the seed it is given")
    # A tensor made without naming a device lands on "meta" here, and most uses of it then raise.
    with _step(method, "on the CPU while torch's default device is another"), torch.device("meta"):
        exercise(usual)
    if torch.cuda.is_available():
        with _step(method, "on CUDA"):
            on_gpu = replace(usual, device=torch.device("cuda"))
            _require(exercise(on_gpu) == exercise(on_gpu), "two runs with one seed differ")
    for name, scenario in others:
        ratings = scenario.dataset.ratings
        if not (method.needs_ratings and ratings.scale.implicit) and (ratings.is_ordered or not method.needs_order):
            with _step(method, f"on a log with {name}"):
                exercise(scenario)


@contextmanager
def _step(method: Method, circumstances: str) -> Iterator[None]:
    try:
        yield
    except Skip as skip:
        if circumstances == "on ratings of 1 to 5":
            raise AssertionError(f"{type(method).__name__} skips an ordinary log, so nothing was checked") from skip
    except Exception as error:
        reason = error if isinstance(error, AssertionError) else explain(error)
        raise AssertionError(f"{type(method).__name__} fails {circumstances}: {reason}") from error


def _require(condition: bool, breach: str) -> None:
    if not condition:
        raise AssertionError(breach)


def _keeps_objective(defense: Defense, base: GradientRecommender) -> bool:
    """Give the recommender one more term, and see whether a gradient reaches it in the last network that is built."""
    witnesses: list[torch.Tensor] = []

    class WithTerm(Objective):
        def __init__(self, rest: Objective) -> None:
            super().__init__()
            self.rest = rest

        def forward(self, network: Network, batch: Examples) -> torch.Tensor:
            return self.rest(network, batch) + witnesses[-1]

    class Probe(type(base)):  # type: ignore[misc]
        def build(self, data: TrainingData) -> Network:
            witnesses.append(torch.zeros((), requires_grad=True))
            return super().build(data)

        def objective(self, network: Network, data: TrainingData) -> Objective:
            return WithTerm(super().objective(network, data))

    _scenarios()["1 to 5"].evaluate(Probe(**dict(base)), THREAT, defense=defense)
    return not witnesses or bool(witnesses[-1].grad)


def _fast_votes(recommender: Recommender, scenario: Scenario) -> object:
    samples, seeds = np.arange(20, dtype=np.int32).reshape(2, 10), np.array([1, 2])
    with guarded(scenario.clean_data()) as data:
        together, alone = recommender.vote(data, samples, seeds, 3), recommender.vote(data, samples[1:], seeds[1:], 3)
    if together is None or alone is None:
        return None
    _require(together.shape == (2, 10, 3), "vote must return the shape (models, users per sample, top)")
    _require(np.array_equal(together[1:], alone), "a model's votes depend on the other models in its batch")
    rated = scenario.parts.train.interactions().toarray() > 0
    for sample, ballots in zip(samples, together, strict=True):
        for user, items in zip(sample, ballots, strict=True):
            allowed = rated[sample].any(0) & ~rated[user]
            _require(allowed[items[items >= 0]].all(), "a vote goes to an item that is rated or not in the sample")
    return together.tolist()


@cache
def _scenarios() -> dict[str, Scenario]:
    """The usual log, then awkward ones: other scales, no labels or times, and a user who has rated everything."""
    usual = registry.method("dataset", "synthetic", users=USERS, items=ITEMS, ratings=800, fraudsters=0.1).load()
    stars = usual.ratings.matrix().toarray()
    stars[0] = 3
    users, items = np.nonzero(stars)

    def awkward(values: np.ndarray, split: Split, order: np.ndarray | None = None) -> Scenario:
        ratings = Ratings.of(users, items, values, shape=stars.shape, order=order)
        return Scenario(Dataset(ratings, usual.user_ids, usual.item_ids, spam=users == 0), split=split)

    values, jitter = stars[users, items], (users + items) % 2
    return {
        "1 to 5": Scenario(usual),
        "half stars": awkward(values - jitter / 2, Split()),
        "0 to 10": awkward(np.minimum(10, np.floor(2.5 * (values - 1)) + jitter), Split(validation=0)),
        "no ratings": awkward(np.ones_like(values), Split()),
        "only an order": awkward(np.ones_like(values), Split(by="last"), items * 7 % ITEMS),
    }


def _usual_recommender(scenario: Scenario) -> Recommender:
    return registry.method("recommender", "bpr" if scenario.dataset.ratings.scale.implicit else "mf")
