from dataclasses import replace

import pytest
import torch

from robench import Batch, TrainingData, seeded
from robench_plugins.attacks.rank_gradient import recipe_of
from robench_plugins.attacks.rank_gradient_gains import Drift, SmoothHits
from robench_plugins.attacks.rank_gradient_surrogate import Recipe, Surrogate
from robench_plugins.recommenders.mf import MatrixFactorization
from support import synthetic

DATA = TrainingData.of(synthetic(40, 30).ratings)
RECIPES = {
    "biased": Recipe(2, 1.0, 0.1, 2.0),
    "plain": Recipe(2, 1.0, 0.1),
    "ranking": Recipe(2, 0.5, 0.05, unrated=0.1),
}


def fitted(recipe, dtype=torch.float64):
    ratings = Batch.of(DATA.train, DATA)
    values = torch.ones_like(ratings.values) if recipe.unrated else ratings.values
    with seeded(0, DATA.device):
        return Surrogate.untrained(recipe, ratings._replace(values=values.to(dtype)), DATA.train.shape).refit(600)


def scores_of(fit):
    return fit.users.table @ fit.items.table.T + fit.offset


def with_rating(fit, user, item, value, weight):
    added = [column.new_tensor([entry]) for column, entry in zip(fit.ratings, (user, item, value), strict=True)]
    ratings = Batch(*map(torch.cat, zip(fit.ratings, added, strict=True)))
    return replace(fit, ratings=ratings, weights=torch.cat([fit.weights, fit.weights.new_tensor([weight])]))


@pytest.mark.parametrize(
    ("recipe", "kind"), [("biased", "hits"), ("biased", "drift"), ("plain", "hits"), ("ranking", "hits")]
)
def test_worth_is_the_derivative_through_a_full_refit(recipe, kind):
    fit = fitted(RECIPES[recipe])
    hidden = torch.tensor(DATA.train.interactions().toarray() > 0)
    stakes = (~hidden * (torch.arange(30) < 3)).double()
    gain = SmoothHits(stakes, hidden) if kind == "hits" else Drift(stakes, scores_of(fit) - 0.5)

    users, items = fit.users.table.clone().requires_grad_(), fit.items.table.clone().requires_grad_()
    scores = users @ items.T + fit.offset
    *gradients, by_scores = torch.autograd.grad(gain(scores, 0.3), (users, items, scores))
    traced = fit.trace(tuple(gradients), 600, damping=0)

    for user, item, value in [(3, 1, 5.0), (17, 20, 1.0)]:
        base, slope = traced.worth(torch.tensor([user]), torch.tensor([item]), by_scores.sum())
        up, down = (gain(scores_of(with_rating(fit, user, item, value, w).refit(400)), 0.3) for w in (1e-3, -1e-3))
        assert abs(up - down) > 1e-6
        assert float(base + slope * value) == pytest.approx(float(up - down) / 2e-3, rel=0.01)


@pytest.mark.parametrize("settings", [{}, {"bias": False}, {"ridge": 0.5, "weight_decay": 0.002}])
def test_it_stops_where_the_victims_own_loss_is_flat(settings):
    victim = MatrixFactorization(**{"dim": 2, "ridge": 1} | settings)
    fit, network = fitted(recipe_of(victim, len(DATA.train)), torch.float32), victim.build(DATA)
    weights = {"user_factors": fit.users.table[:, :2], "item_factors": fit.items.table[:, :2]}
    if victim.bias:
        weights |= {"user_bias": fit.users.table[:, 2], "item_bias": fit.items.table[:, 3]}
    network.load_state_dict(weights)
    (network(network.ratings).sum() + len(DATA.train) * network.penalty()).backward()
    assert fit.items.table[:, :2].abs().max() > 0.3
    assert max(part.grad.abs().max() for part in network.parameters()) < 0.01


@pytest.mark.parametrize("recipe", ["biased", "ranking"])
def test_a_narrowed_fit_is_at_rest_and_answers_a_rating_like_the_whole(recipe):
    whole = fitted(RECIPES[recipe])
    live = (whole.ratings.users < 25) | (whole.ratings.items == 1)
    narrow = whole.narrowed(live, whole.ratings.users[live].unique(), torch.arange(30))
    assert torch.allclose(scores_of(narrow.refit(50))[:25], scores_of(whole)[:25], atol=1e-4)

    moved = [(scores_of(with_rating(fit, 3, 1, 1.0, 1.0).refit(200)) - scores_of(fit))[:25] for fit in (whole, narrow)]
    assert torch.cosine_similarity(moved[0].flatten(), moved[1].flatten(), dim=0) > 0.85
    assert float(moved[1][3, 1]) == pytest.approx(float(moved[0][3, 1]), rel=0.3)


def test_cold_smooth_hits_count_the_targets_in_each_top_ten():
    scores = torch.arange(40.0).repeat(3, 1)
    scores[:, 0] = torch.tensor([35.5, 5.5, 20.5])
    hidden = torch.zeros(3, 40, dtype=torch.bool)
    hidden[2, 22:] = True  # this user has rated nearly all that stands above the target
    for user, hit in enumerate([1, 0, 1]):
        stakes = torch.zeros(3, 40)
        stakes[user, 0] = 1
        assert float(SmoothHits(stakes, hidden)(scores, 0.01)) == pytest.approx(hit, abs=1e-3)
