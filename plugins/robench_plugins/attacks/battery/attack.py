"""The battery."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, NamedTuple

from pydantic import PositiveInt

from robench import Attack, AttackContext, Defense, Goal, MethodError, Profiles, Recommender, Scale, Skip, method
from robench_plugins.attacks.battery.camouflage import OPENINGS, Disguise, Wardrobe
from robench_plugins.attacks.battery.members import members
from robench_plugins.attacks.judge import Judge

TRIED_RATINGS = 2_500_000  # trials times ratings, which bounds the time on a large log
FEWEST_TRIALS, MOST_TRIALS = 3, 32
MISHAPS = MethodError, Skip, RuntimeError  # such as a network with no second derivative


class Candidate(NamedTuple):
    gain: float
    member: str
    lineage: tuple[int, ...]  # the member's place, after those of any whose plan it refined
    plan: Profiles
    disguise: Disguise
    profiles: Profiles  # the plan in that disguise


class Battery(Attack):
    """robench's own evaluation, described in docs/price.md. It follows Croce and Hein, "Reliable Evaluation of
    Adversarial Robustness with an Ensemble of Diverse Parameter-free Attacks", ICML 2020.

    It makes a few unlike attacks, tries each on its own copy of the whole system, and returns the best. Against a
    defense or a black box it then searches over disguises, with no gradient. The note names the winner.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    trials: PositiveInt | None = None
    """The most fits of the system. Null is 32, and fewer on a log of over 80,000 ratings, down to 3."""

    def studies(self, victim: Recommender) -> bool:
        return True

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender | None:
        return method("attack", "rank-gradient").stand_in(victim, shape, scale)

    def adapts_to(self, defense: Defense) -> bool:
        return True

    def craft(self, context: AttackContext) -> Profiles:
        if context.shortcut:
            with suppress(*MISHAPS):
                return _repeated(context)
        usual = min(max(TRIED_RATINGS // max(len(context.train), 1), FEWEST_TRIALS), MOST_TRIALS)
        left, judge, found, mishaps = self.trials or usual, Judge(context), list[Candidate](), list[str]()
        assert context.victim
        may_hide = context.defense or not context.victim.offers_gradients or context.victim.predicts_ratings
        kept_back = left // 2 if context.defense else 0  # for the disguises
        for place, member in enumerate(members(context, lambda: _best(found).profiles if found else None)):
            if left - member.fits >= kept_back or not found:
                try:
                    plan = member.craft()
                except MISHAPS as error:
                    mishaps.append(f"; {member.name} failed: {error}")
                    continue
                left -= member.fits
                lineage = (*_best(found).lineage, place) if member.refines and found else (place,)
                found.append(Candidate(judge(plan), member.name, lineage, plan, Disguise(), plan))
        if may_hide:
            found += _disguised(context, judge, found, left if context.defense else min(left, len(OPENINGS)))
        best = _best(found)
        note = _note(best.member, best.plan, best.disguise) + "".join(mishaps)
        return replace(best.profiles, note=note, shortcut=json.dumps([best.lineage, best.disguise]))


def _repeated(context: AttackContext) -> Profiles:
    """Only what won at a nearby budget."""
    (lineage, axes), plans = json.loads(context.shortcut), list[Profiles]()
    for place, member in enumerate(members(context, lambda: plans[-1] if plans else None)):
        if place in lineage:
            plans.append(member.craft())
        if place == lineage[-1]:
            break
    disguise = Disguise(*axes)
    profiles = plans[-1] if disguise == Disguise() else Wardrobe(context).dress(plans[-1], disguise)
    return replace(profiles, note=_note(member.name, plans[-1], disguise))


def _note(member: str, plan: Profiles, disguise: Disguise) -> str:
    origin = ["clone"] if disguise.copied == 1 else [member, plan.note]
    return ", ".join(filter(None, [*origin, str(disguise)]))


def _best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.gain)


def _disguised(context: AttackContext, judge: Judge, plans: list[Candidate], trials: int) -> list[Candidate]:
    """The openings, and then a climb from the best so far, one axis at a time."""
    wardrobe, found = Wardrobe(context), list(plans)
    # A defense may stop all the plans alike. The first is the likeliest to be strong once it is let through.
    bases = list({id(each): each for each in (plans[0], _best(plans))}.values())
    queue = [(bases[at % len(bases)], wardrobe.plain(disguise)) for at, disguise in enumerate(OPENINGS)]
    while len(found) < len(plans) + trials:
        tried = {(id(each.plan), each.disguise) for each in found}
        best = _best(found)
        options = [*queue, *((best, each) for each in wardrobe.neighbours(best.disguise))]
        base, disguise = next((each for each in options if (id(each[0].plan), each[1]) not in tried), (None, None))
        if base is None or disguise is None:
            break
        profiles = wardrobe.dress(base.plan, disguise)
        found.append(base._replace(gain=judge(profiles), disguise=disguise, profiles=profiles))
    return found[len(plans) :]
