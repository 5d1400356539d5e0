"""The certificate for nearest neighbours, against every attack on tiny logs and against strong ones on real logs."""

import re
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
import torch
from scipy import sparse

import robench
from robench import Model, Ratings, Recommender, Scenario, Split, System, Threat, TrainingData, testing
from robench_plugins.recommenders.user_knn import neighbourhood
from support import method, plain_votes, real_dataset, synthetic

ITEMS = 6
PROFILES = np.array(list(product([0, 1], repeat=ITEMS)))


def data_of(rated):
    return TrainingData.of(Ratings.of(*rated.nonzero(), np.ones(rated.sum()), shape=rated.shape))


def attacked_logs(rated, most):
    """Every set of up to so many profiles, with the fakes winning all ties in similarity, and losing them."""
    for e in range(most + 1):
        for fakes in combinations_with_replacement(PROFILES, e):
            yield e, np.vstack([*fakes, rated]), slice(e, None)
            yield e, np.vstack([rated, *fakes]), slice(len(rated))


def worst_cases(rated, wanted, top, most, scores_of):
    """By e and user: the fewest wanted items in the list, and for each item whether it can be in it. Ties count."""
    kept, listed = np.full((most + 1, len(rated)), top), np.zeros((most + 1, *rated.shape), dtype=bool)
    for e, log, real in attacked_logs(rated, most):
        scores = np.where(rated, -np.inf, scores_of(log)[real])
        lists = np.lexsort((wanted, -scores))[:, :top]
        kept[e:] = np.minimum(kept[e:], np.take_along_axis(wanted, lists, 1).sum(1))
        listed[e:] |= (scores >= np.sort(scores)[:, -top, None]) & (rated == 0)
    return kept, listed


def certified(system, rated, wanted, top, most):
    certificate = method("certifier", "neighbours", top=top).certificate(system, data_of(rated))
    kept = certificate.kept and certificate.kept(sparse.csr_array(wanted), range(most + 1))
    return kept, certificate.reachable(np.arange(ITEMS), range(most + 1)) & (rated == 0)


def tiny_log(seed, n_users):
    """With equal profiles, and a user who has next to no neighbours."""
    rng = np.random.default_rng(seed)
    rated = (rng.random((n_users, ITEMS)) < [0.8, 0.6, 0.5, 0.3, 0.15, 0.1]).astype(int)
    rated[0], rated[1], rated[2] = np.arange(ITEMS) == 5, np.arange(ITEMS) == 0, rated[3]
    return rated, (rng.random(rated.shape) < 0.6) & (rated == 0)


@pytest.mark.parametrize(
    ("seed", "n_users", "size", "fade", "top"),
    [(0, 14, 9, 0, 1), (1, 14, 9, 0, 2), (2, 14, 12, 0.7, 1), (3, 14, 12, 1, 2), (4, 9, 20, 0.5, 1), (5, 14, 2, 0, 2)],
)
def test_no_attack_on_a_tiny_log_crosses_a_bound(seed, n_users, size, fade, top):
    (rated, wanted), recipe = tiny_log(seed, n_users), method("recommender", "user-knn", neighbours=size, fade=fade)
    kept, listed = worst_cases(rated, wanted, top, 2, lambda log: plain_votes(log, recipe))
    floors, reachable = certified(System(recipe), rated, wanted, top, 2)
    assert (floors <= kept).all()
    assert (reachable >= listed).all()
    if size > 2:  # and the bounds say something
        assert floors[1].any()
        assert (~reachable[1] & (rated == 0)).any()


@pytest.mark.parametrize("fade", [0, 0.7])
def test_an_attack_attains_the_floor_and_the_ceiling_of_a_single_user(fade):
    """Real users have more items than a fake needs, so that fakes can take the first places."""
    rated = np.array([[1, 0, 0, 0, 0, 0], *[[1, 1, 1, 1, 0, 0]] * 3, *[[1, 1, 1, 0, 1, 0]] * 2, [1, 1, 0, 1, 0, 1]])
    wanted = np.zeros(rated.shape, dtype=bool)
    wanted[0, [1, 2]] = True
    recipe = method("recommender", "user-knn", neighbours=7, fade=fade)
    kept, listed = worst_cases(rated, wanted, 2, 2, lambda log: plain_votes(log, recipe))
    floors, reachable = certified(System(recipe), rated, wanted, 2, 2)
    assert floors[:, 0].tolist() == kept[:, 0].tolist()
    assert floors[0, 0] > floors[2, 0]
    assert (reachable[:, 0] == listed[:, 0]).all()


def test_the_baseline_is_exact_for_every_user():
    rated, wanted = tiny_log(0, 14)
    kept, listed = worst_cases(rated, wanted, 2, 2, lambda log: np.tile(log.sum(0), (len(log), 1)))
    floors, reachable = certified(System(method("recommender", "most-popular")), rated, wanted, 2, 2)
    has_choice = (~wanted & (rated == 0)).sum(1) >= 2
    assert (floors <= kept).all()
    assert (floors == kept)[:, has_choice].all()
    assert (reachable == listed).all()


def test_it_allows_for_fakes_that_change_the_usual_number_of_neighbours(monkeypatch):
    monkeypatch.setattr(neighbourhood, "USUAL_SIZES", ((15, 13),))
    monkeypatch.setattr(neighbourhood, "LARGEST_USUAL_SIZE", 2)
    (rated, wanted), recipe = tiny_log(0, 14), method("recommender", "user-knn", fade=0)
    kept, listed = worst_cases(rated, wanted, 1, 2, lambda log: plain_votes(log, recipe))
    floors, reachable = certified(System(recipe), rated, wanted, 1, 2)
    assert (floors <= kept).all()
    assert (reachable >= listed).all()
    as_if_fixed = certified(System(recipe.model_copy(update={"neighbours": 13})), rated, wanted, 1, 2)[0]
    assert (as_if_fixed[:2] == floors[:2]).all()
    assert (as_if_fixed[2] > kept[2]).any()


class Bribed(Recommender):
    """The attacker dictates its scores."""

    favourite: int

    def fit(self, data):
        return Model(lambda users: 1e30 * torch.eye(ITEMS)[self.favourite].expand(len(users), -1))


@pytest.mark.parametrize(("size", "top", "support"), [(2, 1, 0), (1, 2, 0), (2, 1, 4), (3, 2, 3)])
def test_no_recommender_under_a_shortlist_crosses_the_ceiling(size, top, support):
    rated, wanted = tiny_log(1, 14)
    defense = method("defense", "shortlist", size=size, neighbours=10, support=support)
    reachable = certified(System(Bribed(favourite=0), defense), rated, wanted, top, 1)[1]
    assert (~reachable[1] & (rated == 0)).any()
    for favourite in range(ITEMS):

        def scores(log, favourite=favourite):
            return defense.fit(Bribed(favourite=favourite), data_of(log)).scores(torch.arange(len(log))).numpy()

        assert (reachable >= worst_cases(rated, wanted, top, 1, scores)[1]).all()


@pytest.mark.parametrize(
    ("name", "victim", "defense", "band"),
    [
        ("ml-100k", "user-knn", None, {"from": 0.02, "to": 0.04}),
        ("ml-100k", "mf", "shortlist", {"from": 0.12, "to": 0.14}),
        ("lastfm", "user-knn", None, {"from": 0.002, "to": 0.004}),
    ],
)
def test_on_real_data_an_attack_crosses_only_a_bound_that_was_loosened(name, victim, defense, band, monkeypatch):
    scenario, e = Scenario(real_dataset(name), seed=100), 30
    system, knn = (
        System(method("recommender", victim), defense and method("defense", defense)),
        method("recommender", "user-knn"),
    )
    certifier = method("certifier", "neighbours", fake_users=[e])
    threat = Threat(fake_users=e, targets=1, band=band, profile_size=40)
    profiles = scenario.craft(method("attack", "rank-gradient", steps=5), threat, knn)
    attacked = scenario.evaluate(system.recommender, threat, profiles, system.defense).metrics
    bounds = scenario.certify_system(certifier, system, threat)[e]
    assert attacked["target_hr@10"] <= bounds["certified_target_hr@10"] < 1
    assert attacked["precision@10"] >= bounds.get("certified_precision@10", 0)

    true = neighbourhood.Neighbours.leaders
    monkeypatch.setattr(
        neighbourhood.Neighbours, "leaders", lambda *given: (found := true(*given))._replace(push=found.push // 10)
    )
    assert attacked["target_hr@10"] > scenario.certify_system(certifier, system, threat)[e]["certified_target_hr@10"]


def test_it_certifies_eight_times_pores_published_precision():
    scenario = Scenario(real_dataset("ml-100k"), split=Split(test=0.25, validation=0, per_user=True))
    certifier, system = (
        method("certifier", "neighbours", fake_users=range(1, 11)),
        System(method("recommender", "user-knn")),
    )
    curve = scenario.certify_system(certifier, system, Threat())
    assert curve[0]["precision@10"] >= 0.355
    assert np.mean([curve[e]["certified_precision@10"] for e in range(1, 11)]) >= 8 * 0.0383


@pytest.mark.parametrize("system", [("most-popular", None), ("ease", "shortlist")])
@pytest.mark.parametrize("reference", ["test", "clean"])
def test_the_contract_holds_for_the_other_systems(system, reference):
    defense = system[1] and method("defense", system[1], size=12)
    testing.check_certifier(
        method("certifier", "neighbours", reference=reference), method("recommender", system[0]), defense
    )


def test_the_certified_price_is_the_first_budget_whose_ceiling_allows_the_goal():
    scenario, threat = Scenario(synthetic(600, 150)), Threat(targets=2, band="cold")
    system = System(method("recommender", "user-knn"))
    scan = scenario.certify_system(method("certifier", "neighbours", fake_users=range(100)), system, threat)
    first = next(e for e in scan if scan[e]["certified_target_hr@10"] >= scan[0]["target_hr@10"] + 0.05)
    found = scenario.certify_system(method("certifier", "neighbours", fake_users=[1]), system, threat)
    assert found[0]["certified_price@10"] == first > 2


def test_a_suite_brackets_each_price_and_says_what_it_cannot_certify(tmp_path):
    suite = {
        "datasets": [{"name": "synthetic", "users": 600, "items": 150}],
        "recommenders": ["user-knn", "ease"],
        "attacks": ["segment"],
        "defenses": [{"name": "shortlist", "size": 15}, "remove-anomaly"],
        "certifiers": ["neighbours"],
        "threat": {"targets": 1, "target_sets": 2, "band": "cold"},
        "price": {"reach": 0.1},
        "seeds": [0],
    }
    records = robench.run(suite, tmp_path, jobs=1, progress=False).records
    prices, floors = (
        {
            (each.recommender, each.defense, each.target_set): each.metrics[name]
            for each in records
            if name in each.metrics
        }
        for name in ("price@10", "certified_price@10")
    )
    assert {key[:2] for key in floors} == {("user-knn", "none"), ("user-knn", "shortlist"), ("ease", "shortlist")}
    assert all(1 < floor <= prices[key] for key, floor in floors.items())
    assert {(each.recommender, each.certifier) for each in records if each.status != "ok"} == {("ease", "neighbours")}
    page = (tmp_path / "leaderboard.md").read_text()
    header, _, *rows = (line.split("|") for line in re.search(r".*Certified floor(.+\n)+", page)[0].splitlines())
    column = [name.strip() for name in header].index("Certified floor")
    assert sum(row[column].strip()[:1].isdigit() for row in rows) == 3
