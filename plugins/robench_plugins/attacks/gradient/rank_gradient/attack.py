"""robench's own attack."""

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
)
from robench_plugins.attacks.gradient.rank_gradient.evasion import Evasion
from robench_plugins.attacks.gradient.rank_gradient.problem import Problem
from robench_plugins.attacks.gradient.rank_gradient.search import Pace, climb

SCREENED_RATINGS = 30_000_000  # steps times ratings, which bounds the time spent in a defense
FEWEST_SCREENED_STEPS = 10
REFITTED_RATINGS = 12_000_000  # refits times ratings, likewise

CLOSED_FORM = Pace(40, refits=2), Hypergradient()
OF_RATINGS = Pace(80, refits=1, temperatures=(0.15, 0.05)), Hypergradient()
OF_RATINGS_IN_A_GRAPH = Pace(8, refits=2, temperatures=(0.15, 0.05)), Hypergradient(1, solver_steps=3)
# Ranking models that train stop short of a minimum, and a copy that follows the plan on its own is soon misled.
ALTERNATING = Pace(20, refits=20), Hypergradient(4)
OF_RANKINGS = Pace(8, refits=8, spreads_out=True), Hypergradient(1, solver_steps=8, damping=0.3)


class RankGradient(Attack):
    """robench's own attack, described in docs/own-methods.md.

    It maximises a smooth hit ratio at 10 over whole profiles. A copy of the victim is kept fitted to the poisoned log,
    and its hypergradient prices every rating that a fake could give. A fake rates a target only if that pays.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    steps: PositiveInt | None = None
    """Rounds of pricing and choosing ratings. Null takes 8 to 80, as the victim needs. Evading a defense takes more."""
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
        return method("recommender", "mf" if of_ratings else "ials")

    def adapts_to(self, defense: Defense) -> bool:
        return self.evade == "defense" and (defense.weighs_ratings or defense.needs_gradients)

    def craft(self, context: AttackContext) -> Profiles:
        assert context.victim
        pace, hypergradient = _pace_for(context.victim)
        steps = self.steps or pace.steps
        refits = min(
            max(1, round(pace.refits * steps / pace.steps)), 1 + REFITTED_RATINGS // max(len(context.train), 1)
        )
        if pace.refits == pace.steps and not self.steps:
            steps = refits
        problem = Problem(context, hypergradient)
        screen = context.defense if self.evade in ("defense", "nothing") else method("defense", self.evade)
        if screen is None or not screen.weighs_ratings:
            plan = climb(problem, pace._replace(steps=steps, refits=refits))
        else:
            blatant = climb(problem, pace._replace(steps=-(-steps // 2), refits=-(-refits // 2)))
            steps = min(steps, max(FEWEST_SCREENED_STEPS, SCREENED_RATINGS // len(context.train)))
            plan = Evasion(problem, screen).run(steps, blatant)
        adapted = screen and (screen.weighs_ratings or problem.system.defense)
        return problem.profiles(plan, context.knowledge + ", adapted" * bool(adapted))


def _pace_for(victim: Recommender) -> tuple[Pace, Hypergradient]:
    if victim.closed_form:
        return CLOSED_FORM
    if victim.predicts_ratings:
        return OF_RATINGS_IN_A_GRAPH if getattr(victim, "reads_log", False) else OF_RATINGS
    return OF_RANKINGS if isinstance(victim, GradientRecommender) else ALTERNATING
