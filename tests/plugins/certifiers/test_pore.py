from fractions import Fraction
from math import comb

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy import sparse, stats

from robench import InputError, Scenario, Split, Votes
from robench_plugins.certifiers.bagging import Bagging
from robench_plugins.certifiers.bounds import Bounds, odds_of_a_fake
from robench_plugins.certifiers.pore import Pore
from robench_plugins.recommenders.bpr.model import Bpr
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import data_folder, real_dataset, synthetic


def published_file(name):
    """The authors' votes, test pairs and certificates as CSV, if they lie beside the data folder."""
    return data_folder("../pore-published") / f"{name}.csv.gz"


def published(name, rows, columns, values):
    dataset, table = real_dataset("ml-100k"), pd.read_csv(published_file(name), dtype={rows: str, columns: str})
    pairs = dataset.user_indices(table[rows]), dataset.item_indices(table[columns])
    return sparse.csr_array((table.get(values, np.ones(len(table))), pairs), dataset.ratings.shape)


def published_votes(model):
    return Votes(published(f"{model}-votes", "user", "item", "votes"), 100_000)


@pytest.mark.parametrize("model", ["item-knn", "bpr"])
def test_the_published_votes_give_the_published_sizes(model):
    expected = pd.read_csv(published_file(f"{model}-certified"), dtype={"user": str})
    sizes = Pore(sample_users=200, fake_users=range(9)).certify(
        published_votes(model), published(f"{model}-test", "user", "item", None)
    )
    assert np.array_equal(
        sizes[expected.fake_users, real_dataset("ml-100k").user_indices(expected.user)], expected.certified
    )


@pytest.mark.parametrize(
    ("model", "recommender", "models"),
    [("item-knn", ItemKnn(), 600), ("bpr", Bpr(dim=200, epochs=15, learning_rate=0.075, l2=0.001, decay=False), 100)],
)
def test_our_votes_differ_from_the_published_ones_by_sampling_noise(model, recommender, models):
    scenario = Scenario(real_dataset("ml-100k"), split=Split(test_file=published_file(f"{model}-test")))
    votes = scenario.cast(Pore(sample_users=200).ballot(), recommender, range(models))
    theirs = published_votes(model).counts.toarray()
    theirs = theirs / theirs.sum(1, keepdims=True)

    def distance(counts):
        return np.abs(counts / votes.appearances[:, None] - theirs).sum(1).mean()

    noise = distance(np.random.default_rng(0).multinomial(votes.appearances, theirs))
    assert distance(votes.counts.toarray()) == pytest.approx(noise, rel=0.06)


def test_each_bound_leaves_its_level_in_the_binomial_tail():
    counts, bounds = np.array([[1, 7, 500, 999]]), Bounds(np.array([[1000]]), np.array([[1e-9]]))
    for tails in (
        stats.binom.sf(counts - 1, 1000, bounds.lower(counts)),
        stats.binom.cdf(counts[:, :3], 1000, bounds.upper(counts[:, :3])),
    ):
        assert ((tails > 0.99e-9) & (tails <= 1e-9)).all()
    assert bounds.lower(np.array([[0]])) == 0 < bounds.upper(np.array([[0]]))
    assert bounds.upper(np.array([[1000]])) == 1


@pytest.mark.parametrize(("n", "s", "e"), [(943, 200, 0), (943, 200, 7), (10**7, 3, 1), (5, 5, 2), (5, 1, 9)])
def test_sigma_is_the_papers_rounded_up(n, s, e):
    exact = Fraction(s, n + e) / Fraction(comb(n, s), comb(n + e, s)) - Fraction(s, n)
    assert exact <= s / n * odds_of_a_fake(n, s, e) <= exact * (1 + 1e-8)


def two_users(counts, models=1000):
    return Votes(sparse.csr_array([counts, [0] * len(counts)]), models, np.array([models, 0]))


@pytest.mark.parametrize("kind", [Pore, Bagging])
@pytest.mark.parametrize("bounds", ["paper", "conditional"])
def test_ties_items_without_votes_and_hordes_certify_nothing(kind, bounds):
    certifier = kind(sample_users=2, base_top=2, top=2, fake_users=[0, 10**400], bounds=bounds)
    wanted = sparse.csr_array([[1, 1, 0, 0]] * 2)
    assert certifier.certify(two_users([900, 800, 0, 0]), wanted).tolist() == [[2, 0], [0, 0]]
    assert certifier.certify(two_users([900, 0, 0, 0]), wanted).tolist() == [[1, 0], [0, 0]]
    assert not certifier.certify(two_users([500, 0, 500, 500]), wanted).any()
    assert not certifier.certify(two_users([2, 1, 0, 0]), wanted).any()  # an item without votes has an upper bound too


def test_conditional_bounds_certify_more_from_the_same_votes():
    scenario, pore = Scenario(synthetic()), Pore(sample_users=10, base_top=10, fake_users=[0, 1, 2])
    votes, test = scenario.cast(pore.ballot(), ItemKnn(), range(20_000)), scenario.parts.test.interactions()
    paper, conditional = (
        pore.certify(votes, test),
        pore.model_copy(update={"bounds": "conditional"}).certify(votes, test),
    )
    assert (conditional.sum(1) > paper.sum(1)).all()


def test_pore_and_bagging_share_their_ballot():
    assert Pore(sample_users=9, alpha=0.1, top=3).ballot() == Bagging(sample_users=9, bounds="conditional").ballot()


@pytest.mark.parametrize("setting", [{"sample_users": 201}, {"base_top": 61}, {"top": 61}])
def test_settings_that_the_data_cannot_meet(setting):
    with pytest.raises(InputError, match=f"^{next(iter(setting))} is .* only"):
        Pore(**setting).check(synthetic())


@pytest.mark.parametrize("alpha", [0, 1, -0.1, float("nan")])
def test_alpha_is_a_probability(alpha):
    with pytest.raises(ValidationError, match="alpha"):
        Pore(alpha=alpha)


@pytest.mark.parametrize(
    ("counts", "message"),
    [([[11, 0], [0, 0]], "an item has 11"), ([[6, 6], [0, 0]], "a user has 12"), ([[6, 0], [6, 0]], "there are 12")],
)
def test_more_votes_than_the_models_can_cast(counts, message):
    with pytest.raises(InputError, match=message):
        Pore(sample_users=1, top=1).certify(Votes(sparse.csr_array(counts), 10), sparse.eye_array(2).tocsr())


def test_conditional_bounds_need_the_appearances():
    counts = sparse.eye_array(2, dtype=int).tocsr()
    with pytest.raises(InputError, match="how many models"):
        Pore(top=1, bounds="conditional").certify(Votes(counts, 10), counts)
