"""Runs every method on the CPU and on the simulated device, and prints what it saw. test_devices.py starts it."""

import json
import traceback

import torch
from simulated_device import CARD, Simulation

import robench.devices
from robench import Batch, Hypergradient, Scenario, SoftRatings, System, SystemCertifier, Threat, seeded, with_fakes
from robench.registry import method_class
from support import QUICK, built_in, method, synthetic

robench.devices.CARD_CHUNK_ELEMENTS = 2**16  # in proportion to this log
LOOPS = ("epochs", "sweeps", "steps", "rounds", "pretraining", "models")
MATRIX = {"name": "lightgcn", "layers": 0, "epochs": 2}
BRIEF = {"poisont-warm": {"surrogate": MATRIX, "groups": 2}, "goat": {"rounds": 1}, "leg-up": {"rounds": 1}}
VICTIMS = {
    "battery": ["ease"],
    "rank-gradient": ["mf", "ease"],
    "alternating": ["sasrec"],
    "clear": ["bpr"],
    "pga": ["mf", "ease"],
}
DEFENDED = {"pamacf": ["bpr"], "apt": ["mf"]}
THREAT = Threat(power=0.05, band="middling", targets=2)


def quick(kind, name):
    """Each call takes the simulation a millisecond, so every loop is cut short."""
    loops = {key: 2 for key in LOOPS if key in method_class(kind, name).model_fields}
    return method(kind, name, **QUICK.get(name, {}) | loops | BRIEF.get(name, {}))


def white_box_metrics(scenario, recommender):
    data, n_real = scenario.clean_data(), scenario.dataset.ratings.n_users
    data = with_fakes(data, scenario.craft(quick("attack", "random"), THREAT))
    rated = Batch.of(data.train.select(data.train.users >= n_real), data)
    weights = torch.ones_like(rated.values).requires_grad_()
    with seeded(0, data.device):
        box = System(recommender).white_box(data, n_real, Hypergradient(1, solver_steps=1))
        gain = box.scores(SoftRatings(n_real, *rated, weights), data.tensor(range(8)), data.tensor(range(5))).mean()
        return {"gain": gain.item(), "slope": torch.autograd.grad(gain, weights)[0].mean().item()}


def exercises():
    for name in built_in("recommender"):
        yield name, lambda s, name=name: s.evaluate(quick("recommender", name), THREAT).metrics
        if quick("recommender", name).offers_gradients:
            yield f"{name} as a white box", lambda s, name=name: white_box_metrics(s, quick("recommender", name))
    for name in set(built_in("attack")) - {"imported"}:
        for victim in VICTIMS.get(name, ["mf"]):

            def attacked(s, attack=name, victim=victim):
                profiles = s.craft(quick("attack", attack), THREAT, quick("recommender", victim))
                return s.evaluate(method("recommender", "item-mean"), THREAT, profiles).metrics

            yield f"{name} on {victim}", attacked
    for name in built_in("defense"):
        for victim in DEFENDED.get(name, ["mf", "bpr"]):

            def defended(s, defense=name, victim=victim):
                profiles = s.craft(quick("attack", "random"), THREAT)
                return s.evaluate(quick("recommender", victim), THREAT, profiles, quick("defense", defense)).metrics

            yield f"{name} on {victim}", defended
    for name in built_in("certifier"):

        def certified(s, name=name):
            certifier = quick("certifier", name)
            if isinstance(certifier, SystemCertifier):
                return s.certify_system(
                    certifier, System(quick("recommender", "ease"), quick("defense", "shortlist")), THREAT
                )[0]
            votes = s.cast(certifier.ballot(), quick("recommender", "item-knn"), range(certifier.models))
            return s.certify(certifier, votes, THREAT)[0]

        yield name, certified


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.autograd.set_multithreading_enabled(False)
    scenario, seen = Scenario(synthetic(300, 200, ratings=9000)), {}
    for name, exercise in exercises():
        Simulation.largest = 0
        try:
            with Simulation():
                on_card = exercise(scenario.on(CARD))
            seen[name] = {"card": on_card, "cpu": exercise(scenario), "largest": Simulation.largest}
        except Exception:
            seen[name] = {"error": traceback.format_exc()}
    print(json.dumps(seen))
