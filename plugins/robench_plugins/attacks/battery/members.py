"""The attacks that the battery starts from, the likeliest winners first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from robench import AttackContext, GradientRecommender, Profiles, Recommender, method
from robench_plugins.attacks.copies import community, copies, in_turn
from robench_plugins.attacks.plausible import like_any_rating

COMMUNITY = 2  # real users for each fake
LARGEST_INVERSE = 8192  # users or items, beyond which `ease` is too slow to stand in
WHITE_BOX_STEPS = 4  # where each takes a whole training


class Member(NamedTuple):
    name: str
    craft: Callable[[], Profiles]
    fits: int = 0  # of the victim, that crafting takes


def members(context: AttackContext) -> Iterator[Member]:
    victim, defense = context.victim, context.defense
    assert victim
    gradient = method("attack", "rank-gradient")
    adapts = defense and gradient.adapts_to(defense)
    trained_to_rank = isinstance(victim, GradientRecommender) and not victim.predicts_ratings
    if victim.offers_gradients and not trained_to_rank:
        yield _gradient(context, victim, evade="nothing")
        if adapts:
            yield _gradient(context, victim)
    if context.goal != "degrade":
        yield Member("community", partial(_community, context))
    if victim.closed_form and not defense:
        return
    for name in ("mf",) if victim.predicts_ratings and not context.train.scale.implicit else ("ials", "ease"):
        stand_in = method("recommender", name)
        if type(stand_in) is not type(victim) and (name != "ease" or min(context.train.shape) <= LARGEST_INVERSE):
            yield _gradient(context, stand_in, evade="nothing")
    yield Member("spread", partial(_spread, context))
    if context.goal != "degrade" and not victim.predicts_ratings:
        yield Member("open-minded community", partial(_community, context, open_minded=True))
    if victim.offers_gradients and trained_to_rank:
        yield _gradient(context, victim, steps=WHITE_BOX_STEPS)._replace(fits=WHITE_BOX_STEPS + 1)
    simple = ["love-hate", "average"] if victim.predicts_ratings else []
    for name in simple + (["segment", "popular"] if defense or not victim.offers_gradients else []):
        attack = method("attack", name)
        if context.goal in attack.goals and not (attack.needs_ratings and context.train.scale.implicit):
            yield Member(name, partial(attack.craft, context))


def _gradient(context: AttackContext, model: Recommender, **parameters: Any) -> Member:
    attack = method("attack", "rank-gradient", **parameters)
    defense = context.defense if context.defense and attack.adapts_to(context.defense) else None
    known = replace(
        context, victim=model, defense=defense, transferred=context.transferred or model is not context.victim
    )
    return Member("rank-gradient", partial(attack.craft, known))


def _community(context: AttackContext, open_minded: bool = False) -> Profiles:
    """Copies of users who resemble one another. Any good model passes the targets on to the rest of them."""
    users = community(context, COMMUNITY * context.n_fakes, open_minded=open_minded)
    return copies(context, in_turn(context, users), context.n_fillers, padded=True)


def _spread(context: AttackContext) -> Profiles:
    """Fillers that overlap as little as they can, so that a factorisation can explain the targets only by a bias."""
    pool, size = np.setdiff1d(np.arange(context.train.n_items), context.targets), context.n_fillers
    per_lap = len(pool) // max(size, 1) if size else context.n_fakes
    laps = [context.rng.permutation(pool)[: per_lap * size] for _ in range(-(-context.n_fakes // per_lap))]
    fillers = np.concatenate(laps)[: context.n_fakes * size].reshape(context.n_fakes, size)
    return context.profiles(fillers, like_any_rating(context, fillers))
