"""The part of a log that an attack can move, cut to a bounded size, with what the attacker gains in it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robench import AttackContext, Batch, Profiles, require_memory, rows_per_chunk
from robench_plugins.attacks.rank_gradient_gains import TOP, Drift, SmoothHits
from robench_plugins.attacks.rank_gradient_surrogate import Recipe, Surrogate
from robench_plugins.attacks.surrogate import sample_users

AUDIENCE = 512  # users whose lists are watched
SHORTLIST = 256  # items to choose from, beyond those that a profile holds
LIVE_RATINGS = 32_000  # real ratings that are refitted in each step
FIRST_SWEEPS, SWEEPS, ADJOINT_SWEEPS = 50, 8, 3
DAMPING = 0.03
SHARP = 0.05  # the temperature at which plans are compared


class Trust(NamedTuple):
    """The weights that the defense gives."""

    real: Tensor  # of the live ratings
    fake: Tensor  # in the shape of the plan


@dataclass(frozen=True, eq=False)
class Position:
    """A plan and what follows from it."""

    plan: Tensor  # fakes x shortlist: 0 for unrated, or the level counted from 1
    trust: Trust
    fit: Surrogate
    gain: float
    worth: Tensor  # fakes x shortlist x (1 + levels): the smooth gain's derivative by each rating's weight


class Arena:
    """The shortlist starts with the targets. Temperatures are in standard deviations of a user's scores."""

    def __init__(self, context: AttackContext, recipe: Recipe, ranking: bool) -> None:
        data, train, n_fakes = context.data, context.train, context.n_fakes
        self.context, self.ranking = context, ranking
        self.levels = np.array(train.scale.levels[-1:] if ranking else train.scale.levels, dtype=np.float32)
        self.stars = data.tensor(self._in_stars(self.levels))
        tables = 40 * (recipe.dim + 2) * (sum(train.shape) + n_fakes)
        plans = 4 * (30 + 3 * len(self.levels)) * n_fakes * (SHORTLIST + context.profile_size)
        require_memory(tables + plans + 60 * len(train), "rank-gradient", data.device)

        ratings = Batch.of(train, data)._replace(values=data.tensor(self._in_stars(train.values)))
        fit = Surrogate.untrained(recipe, ratings, (train.n_users + n_fakes, train.n_items)).refit(FIRST_SWEEPS)
        audience = sample_users(context, AUDIENCE)
        votes, self.spread = self._survey(fit, audience)
        self.shortlist = self._shortlist(votes)
        shortlist, viewers = data.tensor(self.shortlist), data.tensor(audience)
        clean = fit.users.table[viewers] @ fit.items.table[shortlist].T + fit.offset
        self.gain = self._gain(clean, audience)

        self.live = self._live_ratings()
        live, fakes = data.tensor(self.live), train.n_users + torch.arange(n_fakes, device=data.device)
        users = torch.cat([ratings.users[live], viewers, fakes]).unique()
        items = torch.cat([ratings.items[live], shortlist]).unique()
        self.clean_fit = fit.narrowed(live, users, items)
        self.audience, self.fakes = torch.searchsorted(users, viewers), torch.searchsorted(users, fakes)
        self.candidates = torch.searchsorted(items, shortlist)

    def assess(self, plan: Tensor, trust: Trust, start: Surrogate, temperature: float) -> Position:
        """Refit from ``start`` with the planned ratings, and differentiate the gain through the fit."""
        fakes, places = plan.nonzero().T
        planned = self.fakes[fakes], self.candidates[places], self.stars[plan[fakes, places] - 1]
        ratings = Batch(*map(torch.cat, zip(self.clean_fit.ratings, planned, strict=True)))
        fit = replace(start, ratings=ratings, weights=torch.cat([trust.real, trust.fake[fakes, places]])).refit(SWEEPS)

        users, items = fit.users.table.detach().requires_grad_(), fit.items.table.detach().requires_grad_()
        scores = users[self.audience] @ items[self.candidates].T + fit.offset
        smooth = self.gain(scores, temperature * self.spread)
        *gradients, by_scores = torch.autograd.grad(smooth, (users, items, scores))
        fit = fit.trace(tuple(gradients), ADJOINT_SWEEPS, DAMPING)
        pairs = self.fakes.repeat_interleave(len(self.candidates)), self.candidates.repeat(len(self.fakes))
        base, slope = (part.view(*plan.shape, 1) for part in fit.worth(*pairs, by_scores.sum()))
        worth = torch.nn.functional.pad(base + slope * self.stars, (1, 0))
        return Position(plan, trust, fit, float(self.gain(scores.detach(), SHARP * self.spread)), worth)

    def profiles(self, plan: Tensor, note: str = "") -> Profiles:
        levels, places = (part.cpu().numpy() for part in plan.topk(min(self.context.profile_size, plan.shape[1])))
        return Profiles(np.where(levels > 0, self.shortlist[places], -1), self.levels[levels - 1], note)

    def _in_stars(self, values: np.ndarray) -> np.ndarray:
        return np.ones_like(values) if self.ranking else values / np.float32(self.context.train.scale.star)

    def _survey(self, fit: Surrogate, audience: np.ndarray) -> tuple[np.ndarray, float]:
        """How many of the audience rank each item near their list, and the usual spread of a user's scores."""
        context, train = self.context, self.context.train
        votes, spreads = np.zeros(train.n_items), []
        chunk = rows_per_chunk(train.n_items, context.data.device)
        for start in range(0, len(audience), chunk):
            scores = fit.users.table[context.data.tensor(audience[start : start + chunk])] @ fit.items.table.T
            leaders = scores.topk(min(3 * TOP, train.n_items)).indices.flatten()
            votes += leaders.bincount(minlength=train.n_items).cpu().numpy()
            spreads.append(scores.std(1, correction=0))
        return votes, max(float(torch.cat(spreads).mean()), 1e-3)

    def _shortlist(self, votes: np.ndarray) -> np.ndarray:
        """The targets, the items with the most votes, and others drawn by popularity."""
        context, train = self.context, self.context.train
        size = SHORTLIST + context.profile_size
        priority = -context.rng.exponential(size=train.n_items) / (train.item_counts + 1)
        if context.goal != "degrade" or self.ranking:
            rivals = np.argsort(-votes, kind="stable")[: 2 * size // 3]
            priority[rivals] += votes[rivals]
        others = np.argsort(-priority, kind="stable")
        return np.append(context.targets, others[~np.isin(others, context.targets)][:size]).astype(np.int64)

    def _gain(self, clean: Tensor, audience: np.ndarray) -> SmoothHits | Drift:
        context, train = self.context, self.context.train
        hidden = context.data.tensor(train.interactions()[audience][:, self.shortlist].toarray() > 0)
        stakes = torch.zeros_like(clean)
        if context.goal != "degrade":
            eligible = ~hidden[:, : len(context.targets)]
            sign = 1 if context.goal == "promote" else -1
            stakes[:, : len(context.targets)] = sign * eligible / eligible.sum(0).clamp(min=1) / len(context.targets)
        elif self.ranking:
            lists = clean.masked_fill(hidden, -torch.inf).topk(min(TOP, clean.shape[1])).indices
            stakes = stakes.scatter(1, lists, -1 / lists.numel()) * ~hidden
        else:
            traffic = np.outer(train.user_counts[audience], train.item_counts[self.shortlist])
            return Drift(context.data.tensor(traffic / max(traffic.sum(), 1), clean.dtype) * ~hidden, clean)
        return SmoothHits(stakes, hidden)

    def _live_ratings(self) -> np.ndarray:
        """The ratings that pass an attack on: the targets', then those between the least rated users and items."""
        train = self.context.train
        inertia = train.user_counts[train.users] * train.item_counts[train.items]
        inertia[np.isin(train.items, self.context.targets)] = 0
        live = np.zeros(len(train), dtype=bool)
        live[np.argsort(inertia, kind="stable")[:LIVE_RATINGS]] = True
        return live
