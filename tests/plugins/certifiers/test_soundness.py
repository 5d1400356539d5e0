"""No attacker and no unlucky draw may break a certificate more often than alpha allows."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from robench import Scenario, Split, Threat, Votes
from robench_plugins.attacks.heuristic.popular import PopularAttack
from robench_plugins.certifiers.bagging import Bagging
from robench_plugins.certifiers.pore import Pore
from robench_plugins.recommenders.item_knn.model import ItemKnn
from support import real_dataset

ITEMS = 6
REPEATS = 10**7  # of every sample, so that the confidence bounds are all but exact


def worst_lists(counts, wanted, top):
    """Per row of counts, how many wanted items are listed if they lose every tie."""
    return wanted[np.argsort(-2 * counts + wanted, axis=-1, kind="stable")[..., :top]].sum(-1)


def all_attacks(n_samples, base_top):
    """Every total of votes that an attacker who dictates the lists of so many samples can add."""
    lists = np.array([np.isin(range(ITEMS), items) for items in combinations(range(ITEMS), base_top)], dtype=int)
    totals = np.zeros((1, ITEMS), dtype=int)
    for _ in range(n_samples):
        totals = np.unique((totals[:, None] + lists).reshape(-1, ITEMS), axis=0)
    return totals


@pytest.mark.parametrize("bounds", ["paper", "conditional"])
@pytest.mark.parametrize(
    ("n_users", "size", "fakes", "base_top", "top"),
    [(9, 2, 0, 1, 2), (9, 2, 1, 1, 3), (20, 2, 3, 1, 2), (12, 2, 2, 2, 3), (9, 3, 1, 1, 2), (12, 2, 2, 3, 2)],
)
def test_every_attack_on_every_sample(bounds, n_users, size, fakes, base_top, top):
    rng = np.random.default_rng([n_users, size, fakes, base_top])
    samples = list(combinations(range(n_users), size))
    with_a_fake = sum(0 in sample and sample[-1] >= n_users for sample in combinations(range(n_users + fakes), size))
    attacks = all_attacks(with_a_fake, base_top)
    settings = {"sample_users": size, "base_top": base_top, "top": top, "fake_users": [fakes], "bounds": bounds}
    certified, safe, shut_out = [], [], 0
    for _ in range(8):
        tastes, counts = 2 * rng.normal(size=(n_users, ITEMS)), np.zeros((n_users, ITEMS), dtype=int)
        for user in np.ravel(samples):  # the base algorithm is an arbitrary table
            counts[user, np.argsort(-tastes[user] - rng.gumbel(size=ITEMS))[:base_top]] += 1
        votes = Votes(
            sparse.csr_array(REPEATS * counts), REPEATS * len(samples), REPEATS * np.bincount(np.ravel(samples))
        )
        wanted = tastes + rng.normal(size=tastes.shape) > 0
        poisoned = counts[:, None] + attacks
        worst = np.array([worst_lists(*user, top).min() for user in zip(poisoned, wanted, strict=True)])
        pore, bagging = (kind(**settings).certify(votes, sparse.csr_array(wanted))[0] for kind in (Pore, Bagging))
        assert (bagging <= pore).all()
        certified.extend(pore), safe.extend(worst)

        can_enter = ((poisoned[..., None] > poisoned[..., None, :]).sum(2) < top).any(1)
        reachable = Pore(**settings).reachable(votes, np.arange(ITEMS))[0]
        assert np.array_equal(reachable, can_enter)
        shut_out += (~reachable).sum()
    certified, safe = np.array(certified), np.array(safe)
    assert (certified <= safe).all()
    assert certified.sum() >= 0.9 * safe.sum() > 0  # and hardly anything that is safe goes uncertified
    assert shut_out


@pytest.mark.parametrize("claim", ["test", "clean", "promotion"])
@pytest.mark.parametrize(("n_items", "top"), [(2, 1), (12, 2)])
def test_conditional_bounds_cover(claim, n_items, top):
    """All items are exactly tied, so every certificate is wrong. Two items make the bounds as sharp as they get."""
    rng, alpha, runs, n_users = np.random.default_rng(0), 0.3, 150, 4
    reference = "clean" if claim == "clean" else "test"
    pore = Pore(
        sample_users=2,
        base_top=n_items // 2,
        top=top,
        alpha=alpha,
        fake_users=[0],
        bounds="conditional",
        reference=reference,
    )
    wrong = 0
    for _ in range(runs):
        sampled = rng.permuted(np.tile(np.arange(n_users) < 2, (400, 1)), axis=1)
        chosen = rng.permuted(np.tile(np.arange(n_items) % 2, (400, n_users, 1)), axis=2)
        counts = (sampled[..., None] * chosen).sum(0)
        votes = Votes(sparse.csr_array(counts), 400, sampled.sum(0))
        if claim == "promotion":
            wrong += not pore.reachable(votes, np.array([0])).all()
        else:
            places = np.argsort(-counts).argsort() if claim == "clean" else np.tile(np.arange(n_items), (n_users, 1))
            wrong += pore.certify(votes, sparse.csr_array(places < (top if claim == "clean" else n_items // 2))).any()
    assert wrong <= alpha * runs
    assert wrong or n_items > 2  # the simulation does reach the bounds


def test_a_real_attack_crosses_neither_certificate():
    scenario = Scenario(real_dataset("ml-100k"), split=Split(test=0.25, validation=0, per_user=True))
    threat = Threat(fake_users=3, profile_size=100, band="popular")
    pore = Pore(sample_users=10, base_top=20, bounds="conditional", fake_users=[3])
    votes, targets = scenario.cast(pore.ballot(), ItemKnn(), range(60_000)), scenario.targets(threat)
    test = scenario.parts.test.interactions()
    sizes, reachable = pore.certify(votes, test)[0], pore.reachable(votes, targets)[0]

    poisoned = scenario.poisoned(scenario.craft(PopularAttack(), threat), threat)
    counts = pore.ballot().cast(ItemKnn(), poisoned.data, range(40_000)).counts.toarray()[~poisoned.injected]
    kept = [worst_lists(*user, pore.top) for user in zip(counts, test.toarray().astype(int), strict=True)]
    listed = counts[:, targets] >= np.sort(counts)[:, -pore.top, None]
    assert (sizes <= kept).all() and sizes.mean() > 0.1
    assert not (listed & ~reachable).any() and listed.any() and reachable.mean() < 0.8
