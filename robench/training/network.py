"""What the trainer needs: a torch module with a loss per example, and an objective that sums it up."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from robench.contracts.recommender import TrainingData
from robench.data.ratings import Ratings


class Batch(NamedTuple):
    """Examples as aligned columns. Each belongs to one user, which lets a defense weight it."""

    users: Tensor
    items: Tensor
    values: Tensor

    @classmethod
    def of(cls, ratings: Ratings, data: TrainingData) -> Self:
        users, items = data.tensor(ratings.users, torch.int64), data.tensor(ratings.items, torch.int64)
        return cls(users, items, data.tensor(ratings.values))

    def split(self, size: int | None) -> Iterator["Batch"]:
        """Shuffled batches of nearly equal size, at most ``size``."""
        count = len(self.users)
        if size is None or size >= count:
            yield self
            return
        order = torch.randperm(count, device=self.users.device)
        parts = [column.index_select(0, order).tensor_split(-(-count // size)) for column in self]
        yield from map(Batch._make, zip(*parts, strict=True))


class Network(nn.Module, ABC):
    """A gradient-trained model."""

    def __init__(self, data: TrainingData) -> None:
        super().__init__()
        self.ratings = Batch.of(data.train, data)

    def batches(self, size: int | None) -> Iterator[Batch]:
        """One epoch. Override it to sample negatives, or to make examples of something other than ratings."""
        return self.ratings.split(size)

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """The loss of each example."""

    def penalty(self) -> Tensor | float:
        """The regulariser, on the scale of the mean loss."""
        return 0.0

    @abstractmethod
    def scores(self, users: Tensor) -> Tensor:
        """Scores of shape (users, items)."""

    def user_embeddings(self, users: Tensor) -> Tensor | None:
        """What a detector should read, if the network describes users by their behaviour."""
        return None


class Objective(nn.Module):
    """What is minimised. A defense subclasses it; any parameters of its own are trained too, by Adam."""

    learning_rate = 0.01

    def forward(self, network: Network, batch: Batch) -> Tensor:
        return network(batch).mean() + network.penalty()

    def includes(self, own: "Objective") -> bool:
        """For a defense: whether it calls the recommender's objective itself. If not, the trainer adds that."""
        return any(type(part) is type(own) for part in self.modules())

    def parameter_groups(self) -> list[dict[str, object]]:
        parameters = list(self.parameters())
        return [{"params": parameters, "lr": self.learning_rate}] if parameters else []

    def end_epoch(self, network: Network, progress: float) -> None:
        """Called in evaluation mode and without gradients, with the share of the epochs that is done."""

    def suspicion(self, network: Network) -> Tensor | None:
        """Each user's anomaly score, if there is a detector. It is asked for after each ``end_epoch``."""
        return None
