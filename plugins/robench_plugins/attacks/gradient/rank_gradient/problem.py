"""What the attacker chooses among and gains, and what each possible rating is worth to it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from robench import AttackContext, Hypergradient, Profiles, SoftRatings, require_memory, with_fakes
from robench_plugins.attacks.gradient.rank_gradient.gains import TOP, Drift, SmoothHits
from robench_plugins.attacks.surrogate import sample_users

AUDIENCE = 512  # users whose lists are watched
CANDIDATES = 256  # items to choose from, beyond those that a profile holds
SHARP = 0.05  # the temperature at which plans are compared


@dataclass(frozen=True, eq=False)
class Position:
    """A plan and what follows from it."""

    plan: Tensor  # fakes x candidates: 0 for unrated, or the level counted from 1
    trust: Tensor  # in the same shape, the weights that the defense gives
    gain: float
    gradient: Tensor  # fakes x candidates x (1 + levels): the smooth gain's derivative by each rating's weight


class Problem:
    """The candidate items start with the targets. Temperatures are in standard deviations of a user's scores."""

    def __init__(self, context: AttackContext) -> None:
        data, train, victim = context.data, context.train, context.victim
        assert victim
        self.context, self.ranking = context, not victim.predicts_ratings
        self.levels = np.array(train.scale.levels[-1:] if self.ranking else train.scale.levels, dtype=np.float32)
        ratings = len(self.levels) * context.n_fakes * (CANDIDATES + context.profile_size)
        require_memory(200 * ratings + 32 * AUDIENCE * train.n_items, "rank-gradient", data.device)

        unrated = np.full((context.n_fakes, 1), -1)
        start = with_fakes(data, Profiles(unrated, np.zeros(unrated.shape)))
        model, audience = victim.fit(start), sample_users(context, AUDIENCE)
        self.box, self.audience = victim.white_box(start, model, train.n_users, Hypergradient()), data.tensor(audience)
        with torch.no_grad():
            clean = torch.as_tensor(model.scores(self.audience), device=data.device)
        leaders = clean.topk(min(3 * TOP, train.n_items)).indices.flatten()
        self.candidates = self._candidates(leaders.bincount(minlength=train.n_items).cpu().numpy())
        self.columns, self.spread = data.tensor(self.candidates), max(float(clean.std(1, correction=0).mean()), 1e-9)
        self.gain = self._gain(clean[:, self.columns], audience)
        fakes = train.n_users + np.arange(context.n_fakes)
        self.ratings = [
            data.tensor(axis.ravel()) for axis in np.meshgrid(fakes, self.candidates, self.levels, indexing="ij")
        ]

    def assess(self, plan: Tensor, trust: Tensor, temperature: float) -> Position:
        """Fit to the planned ratings, and differentiate the gain through the fit."""
        assert self.box
        levels = torch.arange(1, 1 + len(self.levels), device=plan.device)
        weights = (trust[..., None] * (plan[..., None] == levels)).requires_grad_()
        fakes = SoftRatings(self.context.train.n_users, *self.ratings, weights.flatten())  # type: ignore[call-arg]
        scores = self.box.scores(fakes, self.audience)[:, self.columns]
        (gradient,) = torch.autograd.grad(self.gain(scores, temperature * self.spread), weights)
        gain = float(self.gain(scores.detach(), SHARP * self.spread))
        return Position(plan, trust, gain, torch.nn.functional.pad(gradient, (1, 0)))

    def profiles(self, plan: Tensor, note: str = "") -> Profiles:
        levels, places = (part.cpu().numpy() for part in plan.topk(min(self.context.profile_size, plan.shape[1])))
        return Profiles(np.where(levels > 0, self.candidates[places], -1), self.levels[levels - 1], note)

    def _candidates(self, votes: np.ndarray) -> np.ndarray:
        """The targets, the items with the most votes, and others drawn by popularity."""
        context, train = self.context, self.context.train
        size = CANDIDATES + context.profile_size
        priority = -context.rng.exponential(size=train.n_items) / (train.item_counts + 1)
        if context.goal != "degrade" or self.ranking:
            rivals = np.argsort(-votes, kind="stable")[: 2 * size // 3]
            priority[rivals] += votes[rivals]
        others = np.argsort(-priority, kind="stable")
        return np.append(context.targets, others[~np.isin(others, context.targets)][:size]).astype(np.int64)

    def _gain(self, clean: Tensor, audience: np.ndarray) -> SmoothHits | Drift:
        context, train = self.context, self.context.train
        hidden = context.data.tensor(train.interactions()[audience][:, self.candidates].toarray() > 0)
        stakes = torch.zeros_like(clean)
        if context.goal != "degrade":
            eligible = ~hidden[:, : len(context.targets)]
            sign = 1 if context.goal == "promote" else -1
            stakes[:, : len(context.targets)] = sign * eligible / eligible.sum(0).clamp(min=1) / len(context.targets)
        elif self.ranking:
            lists = clean.masked_fill(hidden, -torch.inf).topk(min(TOP, clean.shape[1])).indices
            stakes = stakes.scatter(1, lists, -1 / lists.numel()) * ~hidden
        else:
            traffic = np.outer(train.user_counts[audience], train.item_counts[self.candidates])
            return Drift(context.data.tensor(traffic / max(traffic.sum(), 1), clean.dtype) * ~hidden, clean)
        return SmoothHits(stakes, hidden)
