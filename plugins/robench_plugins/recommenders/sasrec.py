"""Self-attentive sequential recommendation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import softplus

from robench import (
    GradientRecommender,
    NegativeSampler,
    Network,
    Ratings,
    SequenceNetwork,
    TrainingData,
    edge_dot,
    edge_sum,
    require_memory,
    rows_per_chunk,
)
from robench_plugins.recommenders.dropout import dropped
from robench_plugins.recommenders.histories import Histories


class SasRec(GradientRecommender):
    """Kang and McAuley, "Self-Attentive Sequential Recommendation", ICDM 2018.

    The blocks are those of the authors' code, which adds the normalised input and takes keys and values from the plain
    one. Ratings with equal times and no order of their own are put in a random one. A user's validation ratings are not
    trained on, and join their history once training is over.

    Departures:
    - The loss has several unrated items at each place, where the paper draws one. Batches and steps are
      larger than its 128 and 0.001.
    - It offers no gradients to `rank-gradient`, whose profiles have no order.
    """

    needs_order: ClassVar[bool] = True

    dim: PositiveInt = 50
    """The size of the embeddings."""
    blocks: PositiveInt = 2
    """The number of self-attention blocks."""
    window: PositiveInt = 50
    """How many of a user's latest items it reads."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The share of each layer's output that is hidden in training."""
    negatives: PositiveInt = 8
    """Unrated items drawn for each place."""
    learning_rate: PositiveFloat = 0.005
    batch_size: PositiveInt | None = 256
    """Users per step, or null for all of them."""

    @property
    def offers_gradients(self) -> bool:
        return False

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        steps = -(-ratings.n_users // (self.batch_size or ratings.n_users))
        return {"epochs": max(30, min(100, 400 // steps))}

    def step_elements(self, ratings: Ratings) -> int:
        return self.dim * self._places_per_step(ratings) * self.blocks

    def build(self, data: TrainingData) -> Network:
        per_place = self.blocks * (20 * self.dim + 8 * self.window) + 12 * self.negatives
        require_memory(4 * per_place * self._places_per_step(data.train), "sasrec", data.device)
        return Transformer(self, data)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.Adam(network.parameters(), self.learning_rate, betas=(0.9, 0.98), fused=True)

    def _places_per_step(self, ratings: Ratings) -> int:
        users = min(self.batch_size or ratings.n_users, ratings.n_users)
        return int(users * ratings.user_counts.clip(max=self.window).mean())


@dataclass(frozen=True)
class Steps:
    """Whole histories, end to end and with no padding. An example is a step from one item to the next."""

    users: Tensor
    items: Tensor
    following: Tensor
    unrated: Tensor
    lengths: Tensor


class Transformer(SequenceNetwork):
    def __init__(self, recipe: SasRec, data: TrainingData) -> None:
        super().__init__(data)
        self.recipe, self.data, self.sampler = recipe, data, NegativeSampler(data)
        self.item_vectors = nn.Parameter(0.02 * torch.randn(data.train.n_items, recipe.dim))
        self.positions = nn.Parameter(0.02 * torch.randn(recipe.window, recipe.dim))  # counted back from the latest
        self.blocks = nn.ModuleList(Block(recipe.dim, recipe.dropout) for _ in range(recipe.blocks))
        self.norm = nn.LayerNorm(recipe.dim)
        self.histories = self._latest(data.train, recipe.window + 1)

    def batches(self, size: int | None) -> Iterator[Steps]:
        (users,) = (self.histories.counts > 1).nonzero(as_tuple=True)
        users = users[self.sampler.has_negatives(users)]
        for chosen in users[torch.randperm(len(users), device=users.device)].split(size or len(users) + 1):
            if len(chosen := chosen.sort().values):
                owners, items = self.histories.of(chosen)
                goes_on = owners[1:] == owners[:-1]
                each = chosen[owners[1:][goes_on]]
                unrated = self.sampler.draw(each.repeat_interleave(self.recipe.negatives))
                yield Steps(each, items[:-1][goes_on], items[1:][goes_on], unrated, self.histories.counts[chosen] - 1)

    def forward(self, batch: Steps) -> Tensor:
        states = self._states(self.item_vectors.index_select(0, batch.items), batch.lengths)
        candidates = torch.column_stack([batch.following, batch.unrated.view(len(states), -1)])
        places = torch.arange(len(states), device=states.device).repeat_interleave(candidates.shape[1])
        scores = edge_dot(states, self.item_vectors, places, candidates.flatten()).view_as(candidates)  # Eq. 6
        return softplus(-scores[:, 0]) + softplus(scores[:, 1:]).sum(1)

    def end_training(self) -> None:
        self.histories = self._latest(self.data.train.joined(self.data.validation), self.recipe.window)

    def scores(self, users: Tensor) -> Tensor:
        chunks = users.split(rows_per_chunk(self.recipe.window**2, users.device))
        return torch.cat([self._last_states(chunk) for chunk in chunks]) @ self.item_vectors.T

    def next_scores(self, vectors: Tensor) -> Tensor:
        vectors = vectors[:, -self.recipe.window :]
        lengths = torch.full((len(vectors),), vectors.shape[1], device=vectors.device)
        return self._states(vectors.flatten(0, 1), lengths).view_as(vectors)[:, -1] @ self.item_vectors.T

    def _last_states(self, users: Tensor) -> Tensor:
        """A user without ratings gets zeros."""
        counts, (owners, rows) = self.histories.counts[users], self.histories.rows_of(users)
        recent = self.histories.starts[users + 1][owners] - rows <= self.recipe.window
        lengths = counts.clamp(max=self.recipe.window)
        states = self._states(self.item_vectors[self.histories.items[rows[recent]]], lengths)
        return torch.cat([states.new_zeros(1, states.shape[1]), states])[lengths.cumsum(0) * (lengths > 0)]

    def _states(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        owners, ends = torch.repeat_interleave(lengths), lengths.cumsum(0)
        places = torch.arange(len(owners), device=owners.device)
        visible = 1 + places - (ends - lengths)[owners]  # a place attends to itself and to the earlier ones
        later = torch.repeat_interleave(visible)
        earlier = later - (visible.cumsum(0)[later] - 1 - torch.arange(len(later), device=later.device))
        hidden = vectors * self.recipe.dim**0.5 + self.positions.index_select(0, ends[owners] - 1 - places)  # Eq. 1
        hidden = dropped(hidden, self.recipe.dropout * self.training)
        for block in self.blocks:
            hidden = block(hidden, later, earlier)
        return self.norm(hidden)

    def _latest(self, ratings: Ratings, count: int) -> Histories:
        ties = np.random.default_rng(self.data.seed).random(len(ratings))
        rows = np.lexsort((ties, *ratings.clocks[::-1], ratings.users))
        recent = ratings.indptr[ratings.users + 1] - np.arange(len(rows)) <= count
        return Histories(self.data, ratings.items[rows[recent]], ratings.user_counts.clip(max=count))


class Block(nn.Module):
    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.query, self.key, self.value, self.inner, self.outer = (nn.Linear(dim, dim) for _ in range(5))
        self.before_attention, self.before_layers = nn.LayerNorm(dim), nn.LayerNorm(dim)

    def forward(self, hidden: Tensor, later: Tensor, earlier: Tensor) -> Tensor:
        share, normed = self.dropout * self.training, self.before_attention(hidden)
        logits = edge_dot(self.query(normed), self.key(hidden), later, earlier) / hidden.shape[1] ** 0.5  # Eq. 2
        highest = logits.new_zeros(len(hidden)).scatter_reduce(0, later, logits.detach(), "amax", include_self=False)
        weights = (logits - highest[later]).exp()
        weights = weights / torch.zeros_like(highest).index_add(0, later, weights).index_select(0, later)
        attended = edge_sum(nn.functional.dropout(weights, share), self.value(hidden), later, earlier, len(hidden))
        normed = self.before_layers(normed + attended)
        return normed + dropped(self.outer(dropped(self.inner(normed).relu(), share)), share)  # Eq. 3
