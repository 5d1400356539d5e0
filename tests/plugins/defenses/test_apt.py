import numpy as np
import pytest
import torch

from robench import Profiles, Skip, TrainingData, with_fakes
from robench_plugins.defenses.apt import Apt, influences
from support import method, synthetic

DATA = TrainingData.of(synthetic(40, 20, ratings=400).ratings)


def test_an_influence_predicts_what_a_refit_does_to_the_training_error():
    mf, apt, log = method("recommender", "mf", dim=2, epochs=300), Apt(helpers=1), DATA.train
    values = log.scale.snap(log.item_means + 1)

    def fitted(items):
        helped = with_fakes(DATA, Profiles(np.array([items]), values[None, items]))
        model = mf.fit(helped)
        return (
            helped,
            model,
            ((model.scores(torch.arange(40)).detach().numpy()[log.users, log.items] - log.values) ** 2).sum(),
        )

    helped, model, error = fitted(own := list(range(10)))
    predicted = influences(apt, mf, helped, model, np.random.default_rng(0))[10:]
    assert np.corrcoef(predicted, [fitted([*own, item])[2] - error for item in range(10, 20)])[0, 1] > 0.8


def test_helpers_rate_generously_and_only_what_helps():
    influence = np.r_[-10, -np.ones(9), np.ones(10)]
    helpers = Apt(length=3).draw(DATA, influence, np.random.default_rng(0))
    assert helpers.items.shape == (50, 3)
    assert (helpers.items[:, 0] == 0).all()
    assert set(helpers.items.flat) == set(range(10))
    assert (helpers.values - DATA.train.item_means[helpers.items]).mean() > 0.5


def test_it_says_why_it_cannot_defend_a_model_that_only_ranks():
    with pytest.raises(Skip, match="only ranks"):
        Apt().fit(method("recommender", "bpr"), DATA)
