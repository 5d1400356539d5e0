"""GraphRfi: a graph network and a fraudster detector, trained as one."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from robench import (
    ALL,
    Batch,
    GradientRecommender,
    Items,
    Network,
    Objective,
    Ratings,
    SoftRatings,
    TrainingData,
    require_memory,
    rows_per_chunk,
)
from robench_plugins.joint_detection.behaviour import Behaviour
from robench_plugins.joint_detection.forest import NeuralForest
from robench_plugins.joint_detection.weighting import UserWeighted
from robench_plugins.recommenders.attention import AttentionLayer, Inbox, take_rows

BATCHES_PER_EPOCH = 4
HEAD_DIM = 16


class GraphRfi(GradientRecommender):
    """Zhang, Yin, Chen, Nguyen, Huang and Cui, "GCN-Based User Representation Learning for Unifying Robust
    Recommendation and Fraudster Detection", SIGIR 2020, in the form of Lai et al., Section III-A.

    Users and items attend to their neighbours and ratings, and an MLP predicts ratings from the two embeddings.
    A neural random forest reads each user's embedding and error, and its belief in the user weights the loss (Eq. 2).

    Departures from the authors' code:
    - A batch's ratings are hidden from the neighbour lists and from their authors' features while they are predicted.
      Otherwise a user with few ratings reads off the answer.
    - Users have only the features that ratings give, taken from the training data and standardised.
    - Attention has one hidden layer and the MLP two, as in Lai et al. There is no batch normalisation.
    - Training takes few large batches and a fixed number of epochs, in place of batches of 128 and early stopping.
    - The forest has 5 trees of depth 3 and not 80 of depth 10. Labels count once per user, as in Eq. 2.
    """

    needs_labels: ClassVar[bool] = True
    predicts_ratings: ClassVar[bool] = True
    needs_ratings: ClassVar[bool] = True
    reads_log: ClassVar[bool] = True

    dim: PositiveInt = 50
    """The size of the embeddings."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the MLP's hidden units that is dropped in training."""
    weight_decay: NonNegativeFloat = 0.01
    """The decay of the network's weights, apart from the gradient as in AdamW."""
    trees: PositiveInt = 5
    """The size of the forest."""
    depth: Annotated[int, Field(ge=1, le=12)] = 3
    """The depth of each tree."""
    label_weight: PositiveFloat = 5.0
    """Lambda: the weight of the forest's loss against the ratings'."""
    forest_learning_rate: PositiveFloat = 0.03
    """The forest's largest step size."""
    hide_batch: bool = True
    """False lets a rating see itself, as the authors' code does."""
    learning_rate: PositiveFloat = 0.005
    batch_size: PositiveInt | None = None
    """Ratings per step, or null for a quarter of them. Each step reads the whole graph."""

    def defaults_for(self, ratings: Ratings) -> dict[str, Any]:
        return {"epochs": 12}

    def build(self, data: TrainingData) -> RatingGraph:
        require_memory(40 * self.dim * (len(data.train) + sum(data.train.shape)), "graphrfi", data.device)
        return RatingGraph(self, data)

    def objective(self, network: Network, data: TrainingData) -> Objective:
        require_memory(32 * self.trees * 2**self.depth * (data.train.n_users + 1024), "this forest", data.device)
        forest = partial(NeuralForest, trees=self.trees, depth=self.depth)
        return UserWeighted(network, data, forest, self.label_weight, self.forest_learning_rate)

    def optimizer(self, network: Network) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            network.parameters(), self.learning_rate, (0.8, 0.95), weight_decay=self.weight_decay, fused=True
        )


class RatingGraph(Network):
    def __init__(self, recipe: GraphRfi, data: TrainingData) -> None:
        super().__init__(data)
        train, dim = data.train, recipe.dim
        self.hide_batch, self.offset, self.star = recipe.hide_batch, train.mean, train.scale.star
        self.behaviour = Behaviour(data)
        inputs, levels = self.behaviour.features.shape[1], train.scale.level_of(train.values)
        self.item_vectors = nn.Parameter(torch.randn(train.n_items, inputs))
        self.level_vectors = nn.Parameter(torch.randn(len(train.scale.levels), dim))
        self.user_layer, self.item_layer = AttentionLayer(inputs, dim), AttentionLayer(inputs, dim)
        # The MLP's first layer, split by side so that it runs on nodes and not on pairs.
        self.from_user, self.from_item = nn.Linear(dim, dim), nn.Linear(dim, dim, bias=False)
        self.head = nn.Sequential(
            *(nn.Dropout(recipe.dropout), nn.Linear(dim, HEAD_DIM), nn.ReLU(True)),
            *(nn.Dropout(recipe.dropout), nn.Linear(HEAD_DIM, 1)),
        )
        self.keys, self.levels = data.tensor(train.pair_keys()), data.tensor(levels)
        self.all_edges, self.scale = torch.ones(len(train)), data.tensor(train.scale.levels, torch.float32)
        self.soft: SoftRatings | None = None
        self.to_users = _distinct_messages(train.items, train.items, levels, data)
        _, habits = np.unique(self.behaviour.histograms.cpu().numpy(), axis=0, return_inverse=True)
        self.to_items = _distinct_messages(train.users, habits[train.users], levels, data)

    def batches(self, size: int | None) -> Iterator[Batch]:
        return self.ratings.split(size or max(1, -(-len(self.keys) // BATCHES_PER_EPOCH)))

    def forward(self, batch: Batch) -> Tensor:
        visible, features = self.all_edges, self.behaviour.features
        if self.hide_batch:
            edges = torch.searchsorted(self.keys, batch.users * len(self.item_vectors) + batch.items)
            visible = visible.index_fill(0, edges, 0)
            histograms = self.behaviour.histograms
            rest = histograms.index_put((batch.users, self.levels[edges]), -histograms.new_ones(()), accumulate=True)
            features = self.behaviour.of(rest)
        users = self.from_user(self.user_layer(features, self.user_inbox(visible)))
        items = self.item_terms(self.item_inbox(visible))
        stars = self.head((take_rows(users, batch.users) + take_rows(items, batch.items)).relu_())
        return (stars.squeeze(1) - (batch.values - self.offset) / self.star).square()

    def user_inbox(self, weights: Tensor) -> Inbox:
        items, levels, messages = self.to_users
        senders, ratings = take_rows(self.item_vectors, items), take_rows(self.level_vectors, levels)
        return Inbox(senders, ratings, self.ratings.users, messages, weights)

    def item_inbox(self, weights: Tensor) -> Inbox:
        """Senders keep their full features: a hidden rating then reaches other items, but never its own."""
        users, levels, messages = self.to_items
        senders, ratings = take_rows(self.behaviour.features, users), take_rows(self.level_vectors, levels)
        if (soft := self.soft) is None:
            return Inbox(senders, ratings, self.ratings.items, messages, weights)
        real = Inbox(senders, ratings, self.ratings.items, messages, weights * (self.ratings.users < soft.n_real))
        # An item hears a soft rating as its levels' expected embedding.
        nearest = (soft.values[:, None] - self.scale).abs().argmin(1)
        embeddings = take_rows(self.level_vectors, nearest) if soft.levels is None else soft.levels @ self.level_vectors
        own_messages = len(senders) + torch.arange(len(nearest), device=nearest.device)
        fake = Inbox(
            self.behaviour.features.index_select(0, soft.users), embeddings, soft.items, own_messages, soft.weights
        )
        return Inbox(*map(torch.cat, zip(real, fake, strict=True)))

    def reading(self, fakes: SoftRatings) -> AbstractContextManager[None]:
        return self.replacing(soft=fakes)

    def soft_loss(self, fakes: SoftRatings) -> Tensor:
        users, rows = fakes.users.unique(return_inverse=True)
        items, columns = fakes.items.unique(return_inverse=True)
        errors = (self.scores_of(users, items)[rows, columns] - fakes.values) / self.star
        return (fakes.weights * errors.square()).sum()

    def item_terms(self, inbox: Inbox) -> Tensor:
        return self.from_item(self.item_layer(self.item_vectors, inbox))

    def user_embeddings(self, users: Tensor) -> Tensor:
        return take_rows(self.user_layer(self.behaviour.features, self.user_inbox(self.all_edges)), users)

    def scores(self, users: Tensor) -> Tensor:
        return self.scores_of(users, ALL)

    def scores_of(self, users: Tensor, items: Items) -> Tensor:
        terms = self.item_terms(self.item_inbox(self.all_edges))[items]
        if torch.is_grad_enabled():  # which keeps every chunk
            require_memory(12 * len(users) * terms.numel(), "the gradient of graphrfi's scores", users.device)
        chunks = self.from_user(self.user_embeddings(users)).split(rows_per_chunk(terms.numel(), users.device))
        stars = torch.cat([self.head((chunk[:, None] + terms).relu_()).squeeze(2) for chunk in chunks])
        return self.offset + self.star * stars


def _distinct_messages(senders: np.ndarray, kinds: np.ndarray, levels: np.ndarray, data: TrainingData) -> list[Tensor]:
    """A sender and a level for each distinct pair of a sender's kind and a level, and each edge's index among them."""
    keys = kinds.astype(np.int64) * len(data.train.scale.levels) + levels
    _, first, messages = np.unique(keys, return_index=True, return_inverse=True)
    return [data.tensor(column, torch.int64) for column in (senders[first], levels[first], messages)]
