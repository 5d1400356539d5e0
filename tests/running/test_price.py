from dataclasses import replace

import numpy as np
import pytest

import robench
from robench import Attack, InputError, Results, Scenario, Threat
from robench.protocol.price import BudgetSearch
from robench.running.run import Run
from robench.running.verify import verify
from robench.suites.suite import load_suite
from support import method, synthetic

SUITE = {
    "datasets": [{"name": "synthetic", "users": 200, "items": 60}],
    "recommenders": ["most-popular"],
    "attacks": ["popular"],
    "threat": {"targets": 1, "band": "cold", "profile_size": 1},
    "price": {"most": 1},
    "seeds": [0],
}


def prices(folder, **changes):
    return [
        record for record in robench.run(SUITE | changes, folder, jobs=1, progress=False).records if record.is_price
    ]


def searched(lift, most=1000, first=30):
    search = BudgetSearch(0.05, most, first)
    while budget := search.next_budget():
        assert budget not in search.lifts
        search.lifts[budget] = lift(budget)
    return search


def test_the_search_agrees_with_a_scan_of_any_rising_curve():
    rng, tries = np.random.default_rng(0), []
    for _ in range(500):
        middle, steepness = np.exp(rng.uniform(0, 8)), np.exp(rng.uniform(-0.3, 3))

        def lift(budget, middle=middle, steepness=steepness):
            return 1 / (1 + (middle / budget) ** steepness)

        search, scanned = searched(lift), next((budget for budget in range(1, 1001) if lift(budget) >= 0.05), None)
        assert search.price == (scanned and pytest.approx(scanned, rel=0.01, abs=1))
        tries.append(len(search.lifts))
    assert np.mean(tries) < 6


@pytest.mark.parametrize("edge", [1, 2, 29, 30, 31, 999, 1000])
def test_a_step_is_found_exactly(edge):
    assert searched(lambda budget: float(budget >= edge)).price == edge


@pytest.mark.parametrize(
    ("recommender", "attack", "size", "slack"),
    [("most-popular", "popular", 1, 0.03), ("ease", "segment", 10, 0.15), ("item-knn", "segment", 10, 0.15)],
)
def test_the_price_agrees_with_an_exhaustive_scan_of_budgets(tmp_path, recommender, attack, size, slack):
    threat = {"targets": 1, "target_sets": 3, "band": "cold", "profile_size": size}
    found = prices(tmp_path, recommenders=[recommender], attacks=[attack], threat=threat)
    scenario, victim = Scenario(synthetic()), method("recommender", recommender)

    def hits(budget, target_set):
        aim = Threat(fake_users=budget, **threat)
        profiles = scenario.craft(method("attack", attack), aim, victim, target_set=target_set) if budget else None
        return scenario.evaluate(victim, aim, profiles, target_set=target_set).metrics["target_hr@10"]

    for record in found:
        goal = hits(0, record.target_set) + 0.05
        scanned = next(budget for budget in range(1, 201) if hits(budget, record.target_set) >= goal)
        assert record.metrics == {"price@10": pytest.approx(scanned, rel=slack), "price_reached@10": 1}
    assert [record.target_set for record in found] == [0, 1, 2]


def test_a_price_that_is_not_reached_is_the_most_that_was_tried_and_reads_over(tmp_path):
    (record,) = prices(tmp_path, price={"most": 3})
    assert record.metrics == {"price@10": 3, "price_reached@10": 0}
    assert "over 3" in (tmp_path / "leaderboard.md").read_text()


class Idle(Attack):
    def craft(self, context):
        profiles = context.profiles(context.random_fillers(), 5)
        profiles.items[::2] = -1
        return profiles


def test_the_cheapest_attack_wins_and_a_later_one_is_tried_only_below_the_price(tmp_path):
    (alone,) = prices(tmp_path / "alone")
    (first,), (second,) = (prices(tmp_path, attacks=order) for order in ([Idle, "popular"], ["popular", Idle]))
    assert (first.attack, second.attack) == ("popular", "popular")
    assert first.fake_users == pytest.approx(alone.fake_users, rel=0.05)
    assert list(second.tried["idle"]) == [0, alone.fake_users - 1]


@pytest.mark.parametrize("holds", [True, False])
def test_a_shortcut_saves_whole_attacks_and_one_that_fails_hardly_raises_the_price(tmp_path, holds):
    whole = []

    class Searches(Attack):
        def craft(self, context):
            whole.extend([] if context.shortcut else [context.n_fakes])
            profiles = method("attack", "popular").craft(context)
            profiles.items[: context.n_fakes * (bool(context.shortcut) and not holds)] = -1
            return replace(profiles, shortcut="popular items")

    (plain,), (record,) = prices(tmp_path / "plain"), prices(tmp_path, attacks=[Searches])
    tries = len(record.tried["searches"]) - 1
    if holds:
        assert (record.fake_users, len(whole) < tries) == (plain.fake_users, True)
    else:
        assert plain.fake_users <= record.fake_users <= 1.25 * plain.fake_users


def test_a_defense_that_changes_nothing_takes_one_whole_attack_at_the_undefended_price(tmp_path):
    whole = []

    class Searches(Attack):
        def adapts_to(self, defense):
            return True

        def craft(self, context):
            whole.extend([context.n_fakes] if context.defense and not context.shortcut else [])
            return replace(method("attack", "popular").craft(context), shortcut="popular items")

    plain, defended = prices(tmp_path, attacks=[Searches], defenses=[{"name": "pca-filter", "share": 0}])
    assert whole == [plain.fake_users]
    assert defended.fake_users == pytest.approx(plain.fake_users, rel=0.05)


def test_an_attack_that_fails_leaves_the_price_unknown(tmp_path):
    class Fails(Attack):
        def craft(self, context):
            raise ValueError("no luck")

    (record,) = prices(tmp_path, attacks=["popular", Fails])
    assert (record.status, record.metrics) == ("failed", {})


def test_demotion_has_a_price_too(tmp_path):
    threat = {"goal": "demote", "targets": 1, "band": "popular", "profile_size": 10}
    (record,) = prices(tmp_path, recommenders=["item-knn"], attacks=["popular"], threat=threat, price={"reach": 0.01})
    curve = record.tried["popular"]
    assert record.metrics["price_reached@10"] == (min(curve.values()) <= curve[0] - 0.01)


def test_it_resumes_shards_runs_in_parallel_and_is_verified(tmp_path):
    suite = SUITE | {"threat": SUITE["threat"] | {"target_sets": 2}}
    for index in (1, 2):
        Run(load_suite(suite), tmp_path, jobs=1).compute_shard(index, 2)
    last = Run(load_suite(suite), tmp_path)
    assert not last.schedule(cell.steps() for cell in last.plan.cells).pending
    robench.run(suite, tmp_path, jobs=1, progress=False)
    stored = Results.load(tmp_path)
    assert stored.rows() == robench.run(suite, tmp_path / "parallel", jobs=2, progress=False).rows()
    record = stored.records[-1]
    wrong = record.model_copy(update={"metrics": {"price@10": 1}})
    assert [bool(verdict.problem) for verdict in verify(stored, [record, wrong], 0, "cpu", 1)] == [False, True]


def test_profiles_have_the_mean_length_by_default():
    assert load_suite(SUITE | {"threat": {}, "price": {}}).threats[0].value.profile_size == "mean"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attacks": []}, "attack"),
        ({"threat": {"power": 0.1}}, "power"),
        ({"threat": {"goal": "degrade"}}, "promoting or demoting"),
        ({"price": {"reach": 0}}, "greater than 0"),
        ({"price": {"most": 2.5}}, "whole number"),
        ({"price": {"raech": 0.1}}, "did you mean 'reach'"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        load_suite(SUITE | changes)
