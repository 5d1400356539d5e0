"""robench's own attack."""

from typing import ClassVar

from pydantic import PositiveInt, field_validator

from robench import Attack, AttackContext, Defense, Goal, GradientRecommender, Profiles, Recommender, Scale, method
from robench_plugins.attacks.gradient.rank_gradient.problem import Problem
from robench_plugins.attacks.gradient.rank_gradient.search import Evasion, climb

SCREENED_RATINGS = 30_000_000  # steps times ratings, which bounds the time spent in a defense
FEWEST_STEPS = 10
LARGEST_INVERSE = 8192  # users or items, beyond which a closed form is too slow to stand in


class RankGradient(Attack):
    """robench's own attack, described in docs/own-methods.md.

    It maximises a smooth hit ratio at 10 over whole profiles. A copy of the victim is kept fitted to the poisoned log,
    and its hypergradient prices every rating that a fake could give. A fake rates a target only if that pays.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    steps: PositiveInt = 80
    """Rounds of refitting and trading ratings. Evading a defense takes half as many again, and queries it."""
    evade: str = "defense"
    """What to slip past: the cell's `defense` if it has `rating_weights`, a defense by its name, or `nothing`."""

    @field_validator("evade")
    @classmethod
    def _names_a_screen(cls, name: str) -> str:
        if name not in ("defense", "nothing") and not method("defense", name).weighs_ratings:
            raise ValueError("only a defense with rating_weights can be evaded")
        return name

    def studies(self, victim: Recommender) -> bool:
        """Closed forms, and trained models of ratings whose scores pass through their weights alone."""
        if isinstance(victim, GradientRecommender):
            return victim.predicts_ratings and not victim.reads_log
        return victim.offers_gradients

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        if not scale.implicit and (victim is None or victim.predicts_ratings):
            return method("recommender", "mf")
        return method("recommender", "ease" if min(shape) <= LARGEST_INVERSE else "ials")

    def adapts_to(self, defense: Defense) -> bool:
        return self.evade == "defense" and defense.weighs_ratings

    def craft(self, context: AttackContext) -> Profiles:
        problem = Problem(context)
        screen = context.defense if self.evade in ("defense", "nothing") else method("defense", self.evade)
        if screen is None:
            return problem.profiles(climb(problem, self.steps).plan, context.knowledge)
        steps = min(self.steps, max(FEWEST_STEPS, SCREENED_RATINGS // len(context.train)))
        best = Evasion(problem, screen).run(steps, climb(problem, -(-self.steps // 2)))
        return problem.profiles(best.plan, f"{context.knowledge}, adapted")
