"""Every built-in method keeps its contract, and the checks catch those that do not."""

import numpy as np
import pytest
import torch

from robench import Attack, Model, Recommender, registry, testing
from support import QUICK, method

VICTIMS = {"pamacf": ["bpr"], "alternating": ["sasrec"], "clear": ["xsimgcl"]}
BUILT_IN = [offer for offer in registry.catalogue().offers if offer.plugin == "robench" and offer.kind != "dataset"]


@pytest.mark.parametrize("offer", BUILT_IN, ids=lambda offer: offer.entry.name)
def test_built_in(offer, tmp_path):
    parameters = QUICK.get(offer.entry.name, {})
    if offer.entry.name == "imported":
        parameters = {"path": tmp_path / "profiles.csv"}
        parameters["path"].write_text("user,item,rating\na,i01,1\na,i02,1\n")
    victims = [method("recommender", name, epochs=3) for name in VICTIMS.get(offer.entry.name, [])]
    getattr(testing, f"check_{offer.kind}")(offer.load()(**parameters), *victims)


class Unseeded(Attack):
    def craft(self, context):
        return context.profiles(context.random_fillers(), np.random.default_rng().uniform(1, 5, context.n_fillers))


class Greedy(Attack):
    def craft(self, context):
        return context.profiles(context.random_fillers(context.profile_size), 3)


class ForgetsTheDevice(Recommender):
    def fit(self, data):
        return Model(lambda users: torch.ones(len(users), 1) * data.tensor(data.train.item_counts))


class DividesByZero(Recommender):
    def fit(self, data):
        counts = data.tensor(data.train.item_counts)
        return Model(lambda users: counts / data.tensor(data.train.item_means - 1)[None].expand(len(users), -1))


@pytest.mark.parametrize(
    ("check", "method", "message"),
    [
        (testing.check_attack, Unseeded, "two runs with one seed differ"),
        (testing.check_attack, Greedy, "the budget is 8"),
        (testing.check_recommender, ForgetsTheDevice, "default device is another"),
        (testing.check_recommender, DividesByZero, "no ratings: the model returned scores that are NaN"),
    ],
)
def test_a_breach_is_named(check, method, message):
    with pytest.raises(AssertionError, match=message):
        check(method())
