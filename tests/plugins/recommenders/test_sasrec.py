from dataclasses import replace

import numpy as np
import pytest
import torch

import robench
from robench import Dataset, Ratings, Scenario, Split, Threat, TrainingData
from robench_plugins.recommenders.sasrec import SasRec
from support import method, synthetic


def cycles(n_users=300, n_items=60):
    """Every user walks some way round the catalogue, so only the order tells the next item."""
    rng = np.random.default_rng(0)
    users, steps = np.divmod(np.arange(8 * n_users), 8)
    items = (rng.integers(n_items, size=n_users)[users] + steps) % n_items
    ratings = Ratings.of(users, items, np.ones(len(users)), shape=(n_users, n_items), order=steps)
    return Dataset(ratings, *(np.arange(size).astype(str).astype(object) for size in ratings.shape))


def plain_scores(network, history):
    hidden = network.item_vectors[history] * 8**0.5 + network.positions[: len(history)].flip(0)
    for block in network.blocks:
        normed = block.before_attention(hidden)
        parts = (each[None] for each in (block.query(normed), block.key(hidden), block.value(hidden)))
        normed = block.before_layers(
            normed + torch.nn.functional.scaled_dot_product_attention(*parts, is_causal=True)[0]
        )
        hidden = normed + block.outer(block.inner(normed).relu())
    return network.item_vectors @ network.norm(hidden)[-1]


def test_scores_equal_those_of_torchs_attention_on_each_users_latest_items():
    ratings = synthetic().ratings.without_users(np.arange(200) == 1)
    ratings = replace(ratings, times=np.random.default_rng(0).random(len(ratings)))
    network = SasRec(dim=8, window=12).build(TrainingData.of(ratings)).eval()
    scores = network.scores(torch.arange(200))
    assert not scores[1].any()
    for user in (0, 2, ratings.user_counts.argmax(), 199):
        rows = ratings.rows_of([user])
        history = torch.tensor(ratings.items[rows[ratings.times[rows].argsort()]]).long()
        torch.testing.assert_close(scores[user], plain_scores(network, history[-12:]))
        torch.testing.assert_close(scores[user], network.next_scores(network.item_vectors[history][None])[0])


def test_it_learns_the_order_and_goes_on_from_the_validation_item():
    scenario = Scenario(cycles(), split=Split(by="last"))
    model = SasRec(epochs=30, dropout=0.1).fit(scenario.clean_data())
    scores, test = model.scores(torch.arange(300)).detach(), scenario.parts.test.items
    assert (np.where(scenario.seen.toarray(), -np.inf, scores).argmax(1) == test).mean() > 0.8
    all_before = (int(test[0]) + torch.arange(-7, 0)) % 60
    torch.testing.assert_close(scores[0], model.network.next_scores(model.network.item_vectors[all_before][None])[0])


def test_a_log_without_an_order_is_skipped(tmp_path):
    (tmp_path / "log.csv").write_text(
        "user,item\n" + "".join(f"u{u},i{(u + k) % 20}\n" for u in range(30) for k in range(6))
    )
    suite = {"datasets": [{"name": "file", "path": tmp_path / "log.csv"}], "recommenders": ["sasrec"], "seeds": [0]}
    (record,) = robench.run(suite, tmp_path / "out", jobs=1).records
    assert (record.status, record.reason[:18]) == ("skipped", "sasrec needs times")


@pytest.mark.parametrize("guided", [False, True])
def test_alternating_puts_a_filler_before_each_target_and_lifts_them(guided):
    scenario, threat = Scenario(cycles(), split=Split(by="last")), Threat(power=0.3, targets=3, profile_size=15)
    victim = SasRec(epochs=20, dropout=0.1)
    profiles = scenario.craft(method("attack", "alternating", guided=guided), threat, victim)
    assert profiles.ordered
    assert (np.isin(profiles.items, scenario.targets(threat)) == [False, True] * 3).all()
    clean, attacked = (scenario.evaluate(victim, threat, each).metrics["target_hr@10"] for each in (None, profiles))
    assert attacked > clean + 0.3


def test_a_guided_filler_is_an_item_that_would_not_lead_to_its_target():
    scenario, threat = Scenario(cycles(), split=Split(by="last")), Threat(fake_users=40, targets=1)
    victim = SasRec(epochs=30, dropout=0.1)
    filler, target = scenario.craft(method("attack", "alternating"), threat, victim).items.T
    assert ((target - filler) % 60 > 2).all()
