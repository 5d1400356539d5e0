"""The variational autoencoder with a multinomial likelihood."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, cast

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import dropout, linear

from robench import (
    GradientRecommender,
    Network,
    Ratings,
    SoftRatings,
    TrainingData,
    edge_sum,
    in_batches,
    require_memory,
)
from robench_plugins.recommenders.histories import Histories


class MultVae(GradientRecommender):
    """Liang, Krishnan, Hoffman and Jebara, "Variational Autoencoders for Collaborative Filtering", WWW 2018.

    An example is a user's whole history. The weight of the KL term rises over the first half of the epochs, and not
    over a fixed 200,000 steps that a small log never reaches. The paper has `hidden: 600, dim: 200, beta: 0.2`.
    """

    hidden: PositiveInt = 128
    """The width of the encoder's and of the decoder's hidden layer."""
    dim: PositiveInt = 32
    """The size of the latent vector."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """The share of a history that is hidden from the encoder in training."""
    beta: NonNegativeFloat = 0.4
    """The final weight of the KL term."""
    learning_rate: PositiveFloat = 0.01
    batch_size: PositiveInt | None = 256
    """Users per step, or null for all of them."""
    sampled: PositiveInt | None = 4096
    """With over eight times as many items, training normalises over a batch's own items and so many random others.

    That costs about 3% of the NDCG. Null always takes all items, as the paper does, in a time of users times items.
    """

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"epochs": 20}

    def step_elements(self, ratings: Ratings) -> int:
        return (self.hidden + min(self.batch_size or ratings.n_users, ratings.n_users)) * ratings.n_items

    def build(self, data: TrainingData) -> Autoencoder:
        n_users, n_items = data.train.shape
        rows = 2 * self.hidden + min(self.batch_size or n_users, n_users)
        require_memory(16 * (rows * n_items + 3 * self.hidden * self.dim), "mult-vae", data.device)
        return Autoencoder(self.suited_to(data.train), data)


class Users(NamedTuple):
    users: Tensor


class Autoencoder(Network):
    def __init__(self, recipe: MultVae, data: TrainingData) -> None:
        super().__init__(data)
        self.recipe, self.histories, self.epochs_begun = recipe, Histories(data), 0
        self.item_vectors = nn.Parameter(nn.init.xavier_normal_(torch.empty(data.train.n_items, recipe.hidden)))
        self.input_bias = nn.Parameter(torch.zeros(recipe.hidden))
        self.encoder = nn.Sequential(nn.Tanh(), nn.Linear(recipe.hidden, 2 * recipe.dim))
        self.decoder = nn.Sequential(
            nn.Linear(recipe.dim, recipe.hidden), nn.Tanh(), nn.Linear(recipe.hidden, data.train.n_items)
        )
        self.active_users = self.ratings.users.unique()

    def batches(self, size: int | None) -> Iterator[Users]:
        self.epochs_begun += 1
        if len(users := self.active_users):
            yield from in_batches(Users(users), size)

    def forward(self, batch: Users) -> Tensor:
        return self._losses(*self._rows(batch.users))

    def scores(self, users: Tensor) -> Tensor:
        mean, _ = self._encode(*self._rows(users))
        return self.decoder(mean)

    def soft_loss(self, fakes: SoftRatings) -> Tensor:
        users, owners = fakes.users.unique(return_inverse=True)
        return self._losses(owners, fakes.items, fakes.weights, len(users)).sum()

    def _rows(self, users: Tensor) -> tuple[Tensor, Tensor, Tensor, int]:
        owners, items = self.histories.of(users)
        return owners, items, self.input_bias.new_ones(len(items)), len(users)

    def _losses(self, owners: Tensor, items: Tensor, weights: Tensor, n_rows: int) -> Tensor:
        mean, log_variance = self._encode(owners, items, weights, n_rows)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        likelihood = mean.new_zeros(n_rows).index_add(0, owners, weights * self._log_shares(latent, owners, items))
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1) / 2
        beta = self.recipe.beta * min(1.0, 2 * self.epochs_begun / cast(int, self.recipe.epochs))
        return beta * divergence - likelihood

    def _log_shares(self, latent: Tensor, owners: Tensor, items: Tensor) -> Tensor:
        """The terms of Eq. 2. Each sampled item stands for its share of those that the batch lacks."""
        n_items, sampled = len(self.item_vectors), self.recipe.sampled
        if not (self.training and sampled and n_items > 8 * sampled):
            return self.decoder(latent).log_softmax(1)[owners, items]
        own, columns = items.unique(return_inverse=True)
        drawn = torch.randperm(n_items, device=items.device)[:sampled]
        chosen = torch.cat([own, drawn[~torch.isin(drawn, own)]])
        output = cast(nn.Linear, self.decoder[-1])
        bias = output.bias.index_select(0, chosen)
        bias[len(own) :] += math.log(n_items / sampled)
        logits = linear(self.decoder[:-1](latent), output.weight.index_select(0, chosen), bias)
        return logits.log_softmax(1)[owners, columns]

    def _encode(self, owners: Tensor, items: Tensor, weights: Tensor, n_rows: int) -> tuple[Tensor, ...]:
        lengths = weights.new_zeros(n_rows).index_add(0, owners, weights).clamp(min=1)
        unit_rows = dropout(weights * lengths.rsqrt()[owners], self.recipe.dropout, self.training)
        return self.encoder(edge_sum(unit_rows, self.item_vectors, owners, items, n_rows) + self.input_bias).chunk(2, 1)
