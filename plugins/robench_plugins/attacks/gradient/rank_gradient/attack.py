"""robench's own attack."""

from dataclasses import replace
from typing import ClassVar

from pydantic import PositiveInt, field_validator

from robench import (
    Attack,
    AttackContext,
    Defense,
    Goal,
    GradientRecommender,
    Hypergradient,
    Profiles,
    Recommender,
    Scale,
    method,
    with_fakes,
)
from robench_plugins.attacks.gradient.rank_gradient.evasion import Evasion
from robench_plugins.attacks.gradient.rank_gradient.problem import Problem
from robench_plugins.attacks.gradient.rank_gradient.search import Pace, climb, opening
from robench_plugins.attacks.judge import Judge

SHORT_FILLERS = 11
SCREENED_RATINGS = 30_000_000  # steps times ratings, which bounds the time spent in a defense
FEWEST_SCREENED_STEPS = 10
REFITTED_RATINGS = 12_000_000  # refits times ratings, likewise

CLOSED_FORM = Pace(40, refits=2), Hypergradient()
OF_RATINGS = Pace(60, refits=1, temperatures=(0.15, 0.05), loyalty=0.5), Hypergradient()
# Other models stop short of a minimum, so a copy that follows the plan on its own is soon misled.
ALTERNATING = Pace(20, refits=20), Hypergradient(4)
# These are too dear for many steps, so they start from the profiles that were made against their stand-in.
OF_RANKINGS = Pace(4, refits=4, loyalty=0.3, spreads_out=True), Hypergradient(1, solver_steps=8, damping=0.3)
OF_RATINGS_IN_A_GRAPH = Pace(2, 2, temperatures=(0.1, 0.05), loyalty=0.3), Hypergradient(1, solver_steps=3)


class RankGradient(Attack):
    """robench's own attack, described in docs/own-methods.md.

    It maximises a smooth hit ratio at 10 over whole profiles. A copy of the victim is kept fitted to the poisoned log,
    and its hypergradient prices every rating that a fake could give. A fake rates a target only if that pays.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    steps: PositiveInt | None = None
    """Rounds of pricing and choosing ratings. Null takes 2 to 60, as the victim needs. Evading a defense takes more."""
    evade: str = "defense"
    """What to slip past: the cell's `defense`, a defense with `rating_weights` by its name, or `nothing`."""

    @field_validator("evade")
    @classmethod
    def _names_a_screen(cls, name: str) -> str:
        if name not in ("defense", "nothing") and not method("defense", name).weighs_ratings:
            raise ValueError("only a defense with rating_weights can be evaded")
        return name

    def studies(self, victim: Recommender) -> bool:
        return victim.offers_gradients

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        of_ratings = not scale.implicit and (victim is None or victim.predicts_ratings)
        return method("recommender", "mf") if of_ratings else method("recommender", "ials", sweeps=15)

    def adapts_to(self, defense: Defense) -> bool:
        return self.evade == "defense" and (defense.weighs_ratings or defense.needs_gradients)

    def craft(self, context: AttackContext) -> Profiles:
        victim = context.victim
        assert victim
        is_dear, known = starts_from_transfer(victim), context
        if is_dear:
            stand_in = self.stand_in(victim, context.train.shape, context.train.scale)
            known = replace(context, victim=stand_in, transferred=True)
        plans = [self.improve(each) for each in (known, *shortened(known))]
        if is_dear:  # the stand-in may be nothing like the victim
            plans.append(method("attack", "random").craft(context))
        best = max(plans, key=Judge(context)) if len(plans) > 1 else plans[0]
        return self.improve(context, best) if is_dear else best

    def improve(self, context: AttackContext, start: Profiles | None = None) -> Profiles:
        """Search from these profiles and at their length, or from random ones."""
        if start:
            longest = int((start.items >= 0).sum(1).max(initial=1))
            context = replace(context, profile_size=max(longest, len(context.targets)))
        pace, hypergradient = self._pace(context)
        problem = Problem(context, hypergradient, start)
        plan = opening(problem)
        if start:
            plans = problem.plan_of(with_fakes(context.data, start).train)[context.train.n_users :].toarray()
            plan[: len(plans)] = context.data.tensor(plans)
        screen = context.defense if self.evade in ("defense", "nothing") else method("defense", self.evade)
        if screen is None or not screen.weighs_ratings:
            plan = climb(problem, plan, pace)
        else:
            blatant = climb(problem, plan, pace._replace(steps=-(-pace.steps // 2), refits=-(-pace.refits // 2)))
            steps = min(pace.steps, max(FEWEST_SCREENED_STEPS, SCREENED_RATINGS // len(context.train)))
            plan = Evasion(problem, screen).run(steps, blatant)
        adapted = screen and (screen.weighs_ratings or problem.system.defense)
        return problem.profiles(plan, context.knowledge + ", adapted" * bool(adapted))

    def _pace(self, context: AttackContext) -> tuple[Pace, Hypergradient]:
        assert context.victim
        pace, hypergradient = _usual_pace(context.victim)
        if self.steps:
            return pace._replace(steps=self.steps, refits=-(-pace.refits * self.steps // pace.steps)), hypergradient
        refits = min(pace.refits, 1 + REFITTED_RATINGS // max(len(context.train), 1))
        return pace._replace(steps=refits if pace.steps == pace.refits else pace.steps, refits=refits), hypergradient


def shortened(context: AttackContext) -> list[AttackContext]:
    """The same with short profiles, where those may be better.

    A learned ranking model pulls a target harder towards a user with few ratings. No single rating's gradient shows it.
    """
    victim = context.victim
    if not victim or victim.closed_form or victim.predicts_ratings or context.n_fillers < 1.5 * SHORT_FILLERS:
        return []
    return [replace(context, profile_size=len(context.targets) + SHORT_FILLERS)]


def starts_from_transfer(victim: Recommender) -> bool:
    return _usual_pace(victim) in (OF_RANKINGS, OF_RATINGS_IN_A_GRAPH)


def _usual_pace(victim: Recommender) -> tuple[Pace, Hypergradient]:
    if victim.closed_form:
        return CLOSED_FORM
    if not isinstance(victim, GradientRecommender):
        return ALTERNATING
    if victim.predicts_ratings:
        return OF_RATINGS_IN_A_GRAPH if victim.reads_log else OF_RATINGS
    return OF_RANKINGS
