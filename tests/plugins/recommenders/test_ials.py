import numpy as np
import pytest
from scipy import sparse

from robench import Model, Recommender, Scenario, Threat, TrainingData
from robench_plugins.recommenders.ials import Ials
from support import real_dataset, synthetic

DATA = TrainingData.of(synthetic().ratings)
RATED = DATA.train.interactions().toarray()


def test_enough_solver_steps_give_the_closed_form_of_equation_5():
    ials = Ials(dim=5, alpha=7, ridge=2, sweeps=2, solver_steps=8)
    users, items = (factors.numpy() for factors in ials.fit(DATA).weights.values())
    for item, column in enumerate(RATED.T):
        weighted = users.T * (1 + 7 * column)
        expected = np.linalg.solve(weighted @ users + 2 * np.eye(5), weighted @ column)
        np.testing.assert_allclose(items[item], expected, atol=1e-4)


@pytest.mark.parametrize("alpha", [0, 1.5, 40])
def test_every_sweep_lowers_the_loss(alpha):
    def loss(sweeps):
        users, items = (
            part.numpy() for part in Ials(dim=8, alpha=alpha, ridge=1, sweeps=sweeps).fit(DATA).weights.values()
        )
        return ((1 + alpha * RATED) * (RATED - users @ items.T) ** 2).sum() + (users**2).sum() + (items**2).sum()

    assert (np.diff([loss(sweeps) for sweeps in range(1, 7)]) < 0).all()


def test_it_is_as_accurate_as_implicit_at_equal_settings():
    als, ours = pytest.importorskip("implicit.cpu.als"), Ials(alpha=4, sweeps=15)

    class Peer(Recommender):
        def fit(self, data):
            model = als.AlternatingLeastSquares(ours.dim, ours.ridge, 1 + ours.alpha, num_threads=1, random_state=0)
            model.fit(sparse.csr_matrix(data.train.interactions()), show_progress=False)
            return Model(lambda users: model.user_factors[users.numpy()] @ model.item_factors.T)

    scenario = Scenario(real_dataset("ml-100k"))
    measured, expected = (scenario.evaluate(each, Threat()).metrics["ndcg@10"] for each in (ours, Peer()))
    assert measured == pytest.approx(expected, rel=0.02)
