"""What the recommenders that learn from (user, rated item, unrated item) triples share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from robench import ALL, Items, NegativeSampler, Network, SoftRatings, TrainingData, Triples, edge_dot, in_batches


class PairwiseNetwork(Network):
    """Embeddings trained with the BPR loss.

    The penalty is `ridge` / 2 times the squared norms of a triple's parameters, averaged over the triples that can be
    drawn. `spread` is the standard deviation of the starting factors.
    """

    def __init__(self, data: TrainingData, dim: int, ridge: float, *, bias: bool = False, spread: float = 0.1) -> None:
        super().__init__(data)
        train = data.train
        self.negatives = NegativeSampler(data)
        usable = self.negatives.has_negatives(self.ratings.users)
        self.users, self.items = self.ratings.users[usable], self.ratings.items[usable]
        # Items first, so that they start alike with and without fake users.
        self.item_factors = nn.Parameter(spread * torch.randn(train.n_items, dim))
        self.user_factors = nn.Parameter(spread * torch.randn(train.n_users, dim))
        self.item_bias = nn.Parameter(torch.zeros(train.n_items)) if bias else None
        self.ridge = ridge / 2 / max(len(train), 1)
        self.user_counts = data.tensor(train.user_counts, torch.float32)
        self.item_counts = data.tensor(train.item_counts, torch.float32)

    def embeddings(self) -> tuple[Tensor, Tensor]:
        return self.user_factors, self.item_factors

    def batches(self, size: int | None) -> Iterator[Triples]:
        if len(self.users):
            yield from in_batches(Triples(self.users, self.items, self.negatives.draw(self.users)), size)

    def forward(self, batch: Triples) -> Tensor:
        users, rated, unrated = batch
        items = torch.cat([rated, unrated])
        scores = edge_dot(*self.embeddings(), users.repeat(2), items)
        if self.item_bias is not None:
            scores = scores + self.item_bias.gather(0, items)
        of_rated, of_unrated = scores.chunk(2)
        return softplus(of_unrated - of_rated)

    def penalty(self) -> Tensor:
        item_norms = self.item_factors.square().sum(1)
        if self.item_bias is not None:
            item_norms = item_norms + self.item_bias.square()
        item_draws = self.item_counts + self.item_counts.mean()  # as the rated item, and as the unrated one
        return self.ridge * (self.user_counts @ self.user_factors.square().sum(1) + item_draws @ item_norms)

    def reading(self, fakes: SoftRatings) -> AbstractContextManager[None]:
        """A rating also adds to the penalties of its user and its item."""
        users, items, _, change = self.changes(fakes)
        return self.replacing(
            user_counts=self.user_counts.index_add(0, users, change),
            item_counts=self.item_counts.index_add(0, items, change),
        )

    def scores(self, users: Tensor) -> Tensor:
        return self._products(users, ALL)

    def scores_of(self, users: Tensor, items: Items) -> Tensor:
        return (
            self._products(users, items)
            if type(self).scores is PairwiseNetwork.scores
            else super().scores_of(users, items)
        )

    def _products(self, users: Tensor, items: Items) -> Tensor:
        user_vectors, item_vectors = self.embeddings()
        scores = user_vectors[users] @ item_vectors[items].T
        return scores if self.item_bias is None else scores + self.item_bias[items]
