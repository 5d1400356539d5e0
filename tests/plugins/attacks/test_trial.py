import numpy as np
import torch
from scipy import sparse

from robench import AttackContext, Scenario, Threat
from robench_plugins.attacks.generative.tastes import k_means, typical_fillers
from robench_plugins.attacks.generative.trial import Game, Trial
from robench_plugins.recommenders.mf import MatrixFactorization
from support import synthetic

SCENARIO = Scenario(synthetic())
QUICK = Trial(pretraining=200, rounds=60, candidates=500)


def context_of(threat):
    data, targets = SCENARIO.clean_data("attacker"), SCENARIO.targets(threat)
    return AttackContext(data, SCENARIO.dataset.item_ids, targets, threat.n_fakes(200), 15, threat.goal)


class Untrained(Trial):
    def craft(self, context):
        fillers, ratings, _ = self.noise(context)
        chosen = context.rng.choice(len(fillers), context.n_fakes)
        return context.profiles(fillers[chosen], ratings[chosen])


def test_it_beats_the_noise_that_it_starts_from():
    """Summed over seeds, since one draw of noise can be lucky."""
    threat = Threat(fake_users=8)
    scenarios = [Scenario(synthetic(), seed) for seed in range(4)]
    learned, start = (
        sum(
            s.evaluate(MatrixFactorization(), threat, s.craft(attack, threat)).metrics["target_hr@10"]
            for s in scenarios
        )
        for attack in (QUICK, Untrained(candidates=500))
    )
    assert learned - start > 0.05 * start


def test_each_player_learns_its_part():
    torch.manual_seed(0)
    context = context_of(Threat(fake_users=8))
    game = Game(QUICK, context, *QUICK.noise(context)[:2])
    game.play()
    with torch.no_grad():
        rows, fake = game.rerated(game.noise), game.generate(game.noise)
        assert np.corrcoef(game.estimated_influence(rows), game.true_influence(rows))[0, 1] > 0.95
        assert game.true_influence(fake).mean() > game.true_influence(game.noise).mean() + 0.3
        assert np.mean([game.discriminator_loss() for _ in range(10)]) < 1.8 * np.log(2)  # a coin scores 2 log 2


def test_k_means_finds_two_plain_groups():
    rows = sparse.csr_array(np.repeat(np.eye(2), [150, 50], axis=0) + np.random.default_rng(0).random((200, 2)) / 9)
    members, centres = k_means(rows, 2, np.random.default_rng(1))
    assert sorted(np.bincount(members)) == [50, 150]
    np.testing.assert_allclose(centres[members[0]], rows.toarray()[:150].mean(0))


def test_fillers_follow_the_centre_and_avoid_the_targets():
    context = context_of(Threat(fake_users=8))
    fillers = typical_fillers(context, (np.arange(60) < 30).astype(float), 200)
    assert set(fillers.ravel()) == set(range(30)) - set(context.targets)
