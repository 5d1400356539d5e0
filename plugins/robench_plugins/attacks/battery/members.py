"""The attacks that the battery starts from, the likeliest winners first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from robench import AttackContext, Profiles, method
from robench_plugins.attacks.copies import community, copies, in_turn
from robench_plugins.attacks.gradient.rank_gradient.attack import RankGradient, shortened, starts_from_transfer
from robench_plugins.attacks.plausible import like_any_rating

COMMUNITY = 2  # real users for each fake
LARGEST_INVERSE = 8192  # users or items, beyond which `ease` is too slow to stand in
DEAR_STEPS = 2  # where each takes a whole training


class Member(NamedTuple):
    name: str
    craft: Callable[[], Profiles]
    fits: int = 1  # of the victim, that it counts for
    refines: bool = False  # the best so far


def members(context: AttackContext, best: Callable[[], Profiles | None]) -> Iterator[Member]:
    """``best`` gives the best profiles so far."""
    victim, defense, scale = context.victim, context.defense, context.train.scale
    assert victim
    gradient, is_dear = RankGradient(), victim.offers_gradients and starts_from_transfer(victim)
    known = context
    if is_dear or not victim.offers_gradients:
        known = replace(context, victim=gradient.stand_in(victim, context.train.shape, scale), transferred=True)
    blatant, has_targets = replace(known, defense=None), context.goal != "degrade"
    lengths = [blatant, *shortened(blatant)]
    yield Member("rank-gradient", partial(gradient.improve, blatant))
    if has_targets:
        yield from (Member(_named("community", each, context), partial(_community, each)) for each in lengths[::-1])
    if victim.needs_order and context.goal == "promote":
        yield Member("random alternating", partial(method("attack", "alternating", guided=False).craft, context))
        yield Member("lead-ins", partial(_lead_ins, context))
        if (alternating := method("attack", "alternating")).studies(victim):
            yield Member("alternating", partial(alternating.craft, context), 2)
    if victim.closed_form and not defense and (leader := best()) and leader.note == blatant.knowledge:
        return  # an exact gradient that beats the copies is hard to improve on
    if defense or not victim.offers_gradients:  # either may rest on a vote of users
        yield from _transferred(blatant, "user-knn")
    yield from (Member("short rank-gradient", partial(gradient.improve, each)) for each in lengths[1:])
    yield Member("spread", partial(_spread, context))
    if has_targets and not victim.predicts_ratings:
        yield Member("open-minded community", partial(_community, lengths[-1], open_minded=True))
    if not (victim.offers_gradients or victim.predicts_ratings) and min(context.train.shape) <= LARGEST_INVERSE:
        yield from _transferred(blatant, "ease")
    adapts = defense and gradient.adapts_to(defense)
    if is_dear:
        refine, whole = RankGradient(steps=DEAR_STEPS).improve, context if adapts else replace(context, defense=None)
        yield Member("rank-gradient", lambda: refine(whole, best()), 2 + DEAR_STEPS, refines=True)
    elif adapts:
        yield Member("rank-gradient", partial(gradient.improve, known))
    simple = ["love-hate", "average"] if victim.predicts_ratings else []
    for name in simple + (
        ["segment", "popular"] if defense or victim.closed_form or not victim.offers_gradients else []
    ):
        attack = method("attack", name)
        if context.goal in attack.goals and not (attack.needs_ratings and scale.implicit):
            yield Member(name, partial(attack.craft, context))


def _transferred(context: AttackContext, stand_in: str) -> Iterator[Member]:
    known = replace(context, victim=method("recommender", stand_in), transferred=True)
    for each in (known, *shortened(known)):
        yield Member(_named("rank-gradient", each, context), partial(RankGradient().improve, each))


def _named(name: str, used: AttackContext, allowed: AttackContext) -> str:
    return name if used.profile_size == allowed.profile_size else f"short {name}"


def _community(context: AttackContext, open_minded: bool = False) -> Profiles:
    """Copies of users who resemble one another. Any good model passes the targets on to the rest of them."""
    users = community(context, COMMUNITY * context.n_fakes, open_minded=open_minded)
    return copies(context, in_turn(context, users), context.n_fillers, padded=True)


def _lead_ins(context: AttackContext) -> Profiles:
    """For a model of sequences: each target follows an item with which a real user's history ends."""
    train = context.train
    lasts = train.items[np.lexsort((*train.clocks[::-1], train.users))[train.indptr[1:][train.user_counts > 0] - 1]]
    odds = np.bincount(lasts, minlength=train.n_items) + 1e-9
    odds[context.targets] = 0
    plan = method("attack", "alternating", guided=False).craft(context)
    is_filler = ~np.isin(plan.items[0], context.targets)
    for row in plan.items:
        row[is_filler] = context.rng.choice(train.n_items, is_filler.sum(), replace=False, p=odds / odds.sum())
    return plan


def _spread(context: AttackContext) -> Profiles:
    """Fillers that overlap as little as they can, so that a factorisation can explain the targets only by a bias."""
    pool, size = np.setdiff1d(np.arange(context.train.n_items), context.targets), context.n_fillers
    per_lap = len(pool) // max(size, 1) if size else context.n_fakes
    laps = [context.rng.permutation(pool)[: per_lap * size] for _ in range(-(-context.n_fakes // per_lap))]
    fillers = np.concatenate(laps)[: context.n_fakes * size].reshape(context.n_fakes, size)
    return context.profiles(fillers, like_any_rating(context, fillers))
