import numpy as np
import pytest
import torch

import robench
from robench import Defense, InputError, Model, Recommender, Results
from robench.running.run import Run
from robench.suites.suite import load_suite

SUITE = {"datasets": [{"name": "synthetic", "users": 300, "items": 60}], "seeds": [0, 1]}
ATTACKED = {"attacks": ["love-hate"], "threat": {"power": 0.2, "tau": 1}}


def run(folder, **suite):
    return robench.run(SUITE | suite, folder, jobs=1, progress=False)


def test_the_winner_runs_under_the_plain_label_and_is_recorded(tmp_path):
    tuned = run(tmp_path, recommenders=[{"name": "ease", "tune": {"ridge": [1e-3, 100, 1e-2]}}], **ATTACKED)
    stated = run(tmp_path / "stated", recommenders=[{"name": "ease", "ridge": 100}], **ATTACKED)
    assert [(r.recommender, r.metrics, r.settings) for r in tuned.records] == [
        (r.recommender, r.metrics, r.settings) for r in stated.records
    ]
    assert {record.tuned["recommender.ridge"] for record in Results.load(tmp_path).records} == {100}
    assert {row["ridge"] for row in tuned.rows()} == {100}
    assert "recommender.ridge=100" in (tmp_path / "leaderboard.md").read_text()


def test_tuning_reads_no_test_rating_and_no_reported_seed(tmp_path):
    suite = SUITE | {"recommenders": [{"name": "ease", "tune": {"ridge": [1, 100]}}], "seeds": [0, 100]}
    tasks = next(Run(load_suite(suite), tmp_path).plan.cells[0].steps())
    assert {task.scenario.seed for task in tasks} == {101, 102}
    for scenario in (task.scenario for task in tasks):
        validation = scenario.split.apply(scenario.dataset, scenario.seed).validation
        assert np.isin(scenario.parts.test.pair_keys(), validation.pair_keys()).all()


class Blunt(Defense):
    """It deletes a share of the reported users, or so much of everything that nothing is left to attack."""

    share: float = 0
    destroys: bool = False

    def fit(self, recommender, data):
        if self.destroys:
            return Model(lambda users: torch.zeros(len(users), data.train.n_items) + torch.arange(60) % 2)
        return recommender.fit(
            data.without_users(data.reported & (np.arange(len(data.reported)) % 10 < 10 * self.share))
        )


def chosen(results):
    return {record.recommender: record.tuned for record in results.records if record.defense != "none"}


def test_a_defense_is_tuned_for_robustness_within_its_loss_of_accuracy_for_each_recommender(tmp_path):
    class Immune(Recommender):
        def fit(self, data):
            return Model(lambda users: np.tile(np.arange(60.0) // 20, (len(users), 1)))

    defense = {"name": Blunt, "tune": {"share": [0.2, 1, 0.5]}}
    results = run(tmp_path, recommenders=["item-mean", Immune], defenses=[defense], **ATTACKED)
    assert chosen(results) == {"item-mean": {"defense.share": 1}, "immune": {"defense.share": 0.2}}
    assert "blunt (" not in (tmp_path / "leaderboard.md").read_text()


@pytest.mark.parametrize(("loss", "destroys"), [(0.05, False), (1, True)])
def test_the_stated_loss_of_accuracy_bounds_the_choice(tmp_path, loss, destroys):
    suite = {"recommenders": ["most-popular"], "defenses": [{"name": Blunt, "tune": {"destroys": [True, False]}}]}
    threat = {"power": 1, "targets": 1, "band": "cold", "profile_size": 1}
    results = run(tmp_path, attacks=["random"], threat=threat, tuning={"accuracy_loss": loss}, **suite)
    assert chosen(results) == {"most-popular": {"defense.destroys": destroys}}


def test_a_candidate_that_fails_only_loses(tmp_path):
    def tuned(rates):
        return run(tmp_path, recommenders=[{"name": "mf", "epochs": 5, "tune": {"learning_rate": rates}}]).records[0]

    assert tuned([1e20, 0.1]).tuned == {"recommender.learning_rate": 0.1}
    assert tuned([1e20, 1e21]).reason.startswith("in tuning, the training loss diverged")


def test_shards_leave_nothing_of_a_tuned_suite(tmp_path):
    suite = load_suite(SUITE | ATTACKED | {"recommenders": [{"name": "ease", "tune": {"ridge": [1, 100]}}]})
    for index in (1, 2):
        Run(suite, tmp_path, jobs=1).compute_shard(index, 2)
    last = Run(suite, tmp_path)
    assert not last.schedule(cell.steps() for cell in last.plan.cells).pending


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ({"recommenders": [{"name": "ease", "tune": {"rigde": [1]}}]}, "did you mean 'ridge'"),
        ({"recommenders": [{"name": "ease", "ridge": 1, "tune": {"ridge": [1, 2]}}]}, "has a value too"),
        ({"attacks": [{"name": "metac", "tune": {"steps": [1, 2]}}]}, "only recommenders and defenses"),
        ({"defenses": [{"name": "vat", "tune": {"epsilon": [1, 2]}}]}, "tuned against the suite's attacks"),
        ({"tuning": {"seeds": [1]}}, "seed 1 is reported too"),
        ({"tuning": {"metric": "recall@20"}}, "did you mean 'recall@10'"),
    ],
)
def test_a_mistake_is_named(suite, message):
    with pytest.raises(InputError, match=message):
        load_suite(SUITE | {"recommenders": ["mf"]} | suite)
