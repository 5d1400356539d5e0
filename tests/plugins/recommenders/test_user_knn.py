import tracemalloc

import numpy as np
import pytest
import torch

from robench import Scenario, Threat, TrainingData
from support import method, plain_votes, synthetic


@pytest.mark.parametrize(
    "parameters", [{}, {"neighbours": 7, "fade": 0}, {"neighbours": 500, "fade": 1}, {"asymmetry": 0, "shrink": 0}]
)
def test_the_scores_are_the_votes_of_the_nearest_users(parameters):
    ratings, recipe = synthetic().ratings, method("recommender", "user-knn", **parameters)
    scores = recipe.fit(TrainingData.of(ratings)).scores(torch.arange(200))
    assert np.array_equal(scores, plain_votes(ratings.interactions().toarray(), recipe))


def test_memory_is_not_users_by_users():
    recipe, data = (
        method("recommender", "user-knn", neighbours=20),
        TrainingData.of(synthetic(8000, 2000, ratings=60_000).ratings),
    )
    recipe.fit(data)  # compiles
    tracemalloc.start()
    recipe.fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 / 10


def test_its_gradient_makes_a_stronger_attack_than_the_heuristics():
    scenario, victim = Scenario(synthetic(600, 150), seed=100), method("recommender", "user-knn")
    threat = Threat(fake_users=30, targets=1, band="cold")
    ours, *others = (
        scenario.evaluate(victim, threat, scenario.craft(method("attack", name), threat, victim)).metrics[
            "target_hr@10"
        ]
        for name in ("rank-gradient", "segment", "popular", "clone")
    )
    assert ours > 1.5 * max(others)
