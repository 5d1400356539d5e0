"""What the attacker chooses among and gains, and what each possible rating is worth to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from robench import (
    AttackContext,
    GradientRecommender,
    Hypergradient,
    Model,
    Profiles,
    Ratings,
    Skip,
    SoftRatings,
    System,
    WhiteBox,
    require_memory,
    with_fakes,
)
from robench_plugins.attacks.gradient.rank_gradient.gains import TOP, Drift, SmoothHits
from robench_plugins.attacks.surrogate import sample_users

AUDIENCE = 2048  # users whose lists count
WATCHED = 512  # of them, those that one step looks at where scores are dear
RIVALS = 400  # items whose scores are followed
CANDIDATES, RATED_CANDIDATES = 3000, 256  # items to choose from beyond a profile, without levels and with them
SHARP = 0.03  # the temperature at which plans are compared


@dataclass(frozen=True, eq=False)
class Position:
    """A plan and what follows from it."""

    plan: Tensor  # fakes x candidates: 0 for unrated, or the level counted from 1
    trust: Tensor  # in the same shape, the weights that the defense gives
    gain: float
    gradient: Tensor  # fakes x candidates x (1 + levels): the smooth gain's derivative by each rating's weight


class Problem:
    """The candidate items start with the targets, and so do the items whose scores are followed.

    A score's unit, and so a temperature's, is the distance from the user's median item to the end of their list.
    """

    def __init__(self, context: AttackContext, hypergradient: Hypergradient, start: Profiles | None = None) -> None:
        data, train, system = context.data, context.train, context.system
        assert system
        self.context, self.ranking = context, not system.recommender.predicts_ratings
        trains = (
            system.defense and system.defense.needs_gradients and isinstance(system.recommender, GradientRecommender)
        )
        self.system, self.hypergradient = system if trains else System(system.recommender), hypergradient
        self.levels = np.array(train.scale.levels[-1:] if self.ranking else train.scale.levels, dtype=np.float32)
        size = min((CANDIDATES if self.ranking else RATED_CANDIDATES) + context.profile_size, train.n_items)
        n_ratings = len(self.levels) * context.n_fakes * size
        require_memory(400 * n_ratings + 16 * AUDIENCE * train.n_items, "rank-gradient", data.device)
        audience = sample_users(context, AUDIENCE)
        self.audience, self.seen = data.tensor(audience), data.tensor((train.interactions()[audience] > 0).toarray())
        self.watched = torch.arange(len(audience), device=data.device)
        self.box: WhiteBox | None = None
        self.candidates = self._candidates(size, start)
        fakes = train.n_users + np.arange(context.n_fakes)
        self.ratings = [
            data.tensor(axis.ravel()) for axis in np.meshgrid(fakes, self.candidates, self.levels, indexing="ij")
        ]

    def watch_others(self) -> None:
        """A plan would otherwise fit the few who are watched."""
        if isinstance(self.system.recommender, GradientRecommender):
            self.watched = torch.randperm(len(self.audience), device=self.audience.device)[:WATCHED]

    def refit(self, plan: Tensor, differentiable: bool = True) -> float:
        """Fit the real system to a plan under a new seed, and return the gain. A new white box starts from that fit."""
        context = self.context
        seeded = replace(context.data, seed=int(context.rng.integers(2**31)))
        model = self.system.fit(data := with_fakes(seeded, self.profiles(plan), context.tau))
        scores = self._scores(model)
        if differentiable and not (self.box and self.system.recommender.closed_form):
            self.box = self.system.recommender.white_box(data, model, context.train.n_users, self.hypergradient)
            if self.box is None:
                raise Skip("the recommender's white_box gave nothing")
        self._follow(self._clean_scores if context.goal == "degrade" else scores)
        everyone = torch.arange(len(scores), device=scores.device)
        return float(self.gain(scores[:, self.followed] / self.unit, everyone, SHARP))

    def _follow(self, scores: Tensor) -> None:
        """Set the unit, the followed items and the gain from the audience's scores for all items."""
        context = self.context
        listed = scores.masked_fill(self.seen, scores.min()).topk(min(2 * TOP, scores.shape[1]))
        sampled = scores[:, :: 1 + scores.shape[1] // 200].sort().values  # a card's own median is not repeatable
        unit = listed.values[:, min(TOP, scores.shape[1]) - 1] - sampled[:, (sampled.shape[1] - 1) // 2]
        self.unit = unit.clamp(min=0.3 * float(unit.median()) + 1e-9)[:, None]
        drifting = context.goal == "degrade" and not self.ranking
        votes = listed.indices.flatten().bincount(minlength=scores.shape[1]).cpu().numpy()
        self.followed = context.data.tensor(self.candidates if drifting else self._after_targets(votes, RIVALS))
        self.gain = self._gain(scores[:, self.followed] / self.unit)

    def assess(self, plan: Tensor, trust: Tensor, temperature: float) -> Position:
        """Fit to the planned ratings, and differentiate the gain through the fit."""
        assert self.box
        levels, rows = torch.arange(1, 1 + len(self.levels), device=plan.device), self.watched
        weights = (trust[..., None] * (plan[..., None] == levels)).requires_grad_()
        fakes = SoftRatings(self.context.train.n_users, *self.ratings, weights.flatten())  # type: ignore[call-arg]
        scores = self.box.scores(fakes, self.audience[rows], self.followed) / self.unit[rows]
        (gradient,) = torch.autograd.grad(self.gain(scores, rows, temperature), weights)
        gain = float(self.gain(scores.detach(), rows, SHARP))
        return Position(plan, trust, gain, torch.nn.functional.pad(gradient, (1, 0)))

    def profiles(self, plan: Tensor, note: str = "") -> Profiles:
        levels, places = (part.cpu().numpy() for part in plan.topk(min(self.context.profile_size, plan.shape[1])))
        return Profiles(np.where(levels > 0, self.candidates[places], -1), self.levels[levels - 1], note)

    def plan_of(self, ratings: Ratings) -> sparse.csr_array:
        """Some users' ratings as the rows of a plan, less those of items that are no candidates."""
        levels = np.ones(len(ratings)) if self.ranking else ratings.scale.level_of(ratings.values) + 1
        return ratings.matrix(levels.astype(np.int64))[:, self.candidates]

    @cached_property
    def _clean_scores(self) -> Tensor:
        return self._scores(self.system.fit(self.context.data))

    @torch.no_grad()
    def _scores(self, model: Model) -> Tensor:
        return torch.as_tensor(model.scores(self.audience), dtype=torch.float32, device=self.audience.device)

    def _candidates(self, size: int, start: Profiles | None) -> np.ndarray:
        """In a large catalogue: the items of the start, those high in the lists, and others drawn at random."""
        context, counts = self.context, self.context.train.item_counts
        weights = counts / counts.mean() + (1 if self.ranking else 0.01)
        priority = -context.rng.exponential(size=len(counts)) / weights
        if size < len(counts) and not self.ranking and context.goal != "degrade":
            leaders = self._clean_scores.topk(min(3 * TOP, len(counts))).indices.flatten()
            votes = leaders.bincount(minlength=len(counts)).cpu().numpy()
            rivals = np.argsort(-votes, kind="stable")[: 2 * size // 3]
            priority[rivals] += votes[rivals] * -priority.min()
        used = np.unique(start.items[start.items >= 0]) if start else np.arange(0)
        priority[used] = np.inf
        return self._after_targets(priority, max(size, len(used)))

    def _after_targets(self, priority: np.ndarray, size: int) -> np.ndarray:
        targets, others = self.context.targets, np.argsort(-priority, kind="stable")
        return np.append(targets, others[~np.isin(others, targets)][:size]).astype(np.int64)

    def _gain(self, scores: Tensor) -> SmoothHits | Drift:
        context, train = self.context, self.context.train
        hidden, stakes = self.seen[:, self.followed], torch.zeros_like(scores)
        if context.goal != "degrade":
            eligible = ~hidden[:, : len(context.targets)]
            sign = 1 if context.goal == "promote" else -1
            stakes[:, : len(context.targets)] = sign * eligible / eligible.sum(0).clamp(min=1) / len(context.targets)
        elif self.ranking:
            lists = scores.masked_fill(hidden, -torch.inf).topk(min(TOP, scores.shape[1])).indices
            stakes = stakes.scatter(1, lists, -1 / lists.numel()) * ~hidden
        else:
            activity, popularity = map(context.data.tensor, (train.user_counts, train.item_counts))
            traffic = torch.outer(activity[self.audience], popularity[self.followed])
            return Drift(traffic / traffic.sum().clamp(min=1) * self.unit.square() * ~hidden, scores)
        return SmoothHits(stakes, hidden)
