"""robench's own attack."""

from typing import ClassVar, Literal

from pydantic import PositiveInt

from robench import Attack, AttackContext, Defense, Goal, Profiles, Recommender
from robench_plugins.attacks.rank_gradient_arena import Arena
from robench_plugins.attacks.rank_gradient_search import Infiltration, climb
from robench_plugins.attacks.rank_gradient_surrogate import Recipe
from robench_plugins.defenses.bloc_filter import BlocFilter
from robench_plugins.defenses.screen import Screen
from robench_plugins.recommenders.mf import MatrixFactorization

RANKING_RECIPE = Recipe(dim=32, ridge=0.5, ridge_per_rating=0.02, unrated=0.1)
SCREENED_RATINGS = 30_000_000  # steps times ratings, which bounds the time spent in a defense
FEWEST_STEPS = 10


class RankGradient(Attack):
    """robench's own attack, described in docs/own-methods.md.

    It maximises a smooth hit ratio at 10 over whole profiles. A factorisation is kept fitted to the poisoned log, and
    implicit differentiation of that fit prices every rating that a fake could give. A fake rates a target only if that
    pays. The factorisation has the victim's own loss if the victim is `mf`; other victims get transferred profiles.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")

    steps: PositiveInt = 80
    """Rounds of refitting and trading ratings. Evading a defense takes half as many again, and queries it."""
    evade: Literal["defense", "bloc-filter", "nothing"] = "defense"
    """What to slip past: the cell's defense if it has `rating_weights`, always `bloc-filter`, or nothing."""

    def studies(self, victim: Recommender) -> bool:
        return isinstance(victim, MatrixFactorization) or not victim.predicts_ratings

    def adapts_to(self, defense: Defense) -> bool:
        return self.evade == "defense" and isinstance(defense, Screen)

    def craft(self, context: AttackContext) -> Profiles:
        victim, train = context.victim, context.train
        ranking = train.scale.implicit or (victim is not None and not victim.predicts_ratings)
        if ranking:
            recipe, note = RANKING_RECIPE, "transferred from a weighted factorisation"
        elif isinstance(victim, MatrixFactorization):
            recipe, note = recipe_of(victim, len(train)), "white-box"
        else:
            recipe, note = recipe_of(MatrixFactorization(), len(train)), "transferred from mf"
        arena = Arena(context, recipe, ranking)
        screen = BlocFilter() if self.evade == "bloc-filter" else context.defense
        if not isinstance(screen, Screen):
            return arena.profiles(climb(arena, self.steps).plan, note)
        steps = min(self.steps, max(FEWEST_STEPS, SCREENED_RATINGS // len(train)))
        best = Infiltration(arena, screen).run(steps, climb(arena, -(-self.steps // 2)))
        return arena.profiles(best.plan, f"{note}, adapted")


def recipe_of(victim: MatrixFactorization, n_ratings: int) -> Recipe:
    ridge = victim.ridge + victim.weight_decay * n_ratings
    return Recipe(victim.dim, ridge, victim.ridge_per_rating, victim.bias_ridge if victim.bias else None)
