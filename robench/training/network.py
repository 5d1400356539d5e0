"""What the trainer needs: a torch module with a loss per example, and an objective that sums it up."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple, Protocol, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from robench.contracts.recommender import TrainingData
from robench.contracts.white_box import Items, SoftRatings
from robench.data.ratings import Ratings

HARD_NEGATIVES = 16  # a soft rating is ranked against a fake's best unrated items one by one, and the rest as one


class Examples(Protocol):
    """A batch, of whatever type its network likes. It says whose each example is, which lets a defense weight it."""

    @property
    def users(self) -> Tensor: ...


def in_batches[Columns: tuple[Tensor, ...]](examples: Columns, size: int | None) -> Iterator[Columns]:
    """A named tuple of aligned columns, as shuffled batches of nearly equal size, at most ``size``."""
    count = len(examples[0])
    if size is None or size >= count:
        yield examples
        return
    order = torch.randperm(count, device=examples[0].device)
    parts = [column.index_select(0, order).tensor_split(-(-count // size)) for column in examples]
    yield from (type(examples)(*columns) for columns in zip(*parts, strict=True))


class Batch(NamedTuple):
    """Ratings as examples."""

    users: Tensor
    items: Tensor
    values: Tensor

    @classmethod
    def of(cls, ratings: Ratings, data: TrainingData) -> Self:
        users, items = data.tensor(ratings.users, torch.int64), data.tensor(ratings.items, torch.int64)
        return cls(users, items, data.tensor(ratings.values))

    def split(self, size: int | None) -> Iterator[Batch]:
        return in_batches(self, size)


class Triples(NamedTuple):
    """The examples of a pairwise loss: a user should rank a rated item above an unrated one."""

    users: Tensor
    items: Tensor
    unrated: Tensor


class Network(nn.Module, ABC):
    """A gradient-trained model."""

    def __init__(self, data: TrainingData) -> None:
        super().__init__()
        self.ratings = Batch.of(data.train, data)

    def batches(self, size: int | None) -> Iterator[Examples]:
        """One epoch. Override it to sample negatives, or to make examples of your own type."""
        return self.ratings.split(size)

    @abstractmethod
    def forward(self, batch: Any) -> Tensor:
        """The loss of each example in one of this network's batches."""

    def penalty(self) -> Tensor | float:
        """The regulariser, on the scale of the mean loss."""
        return 0.0

    @abstractmethod
    def scores(self, users: Tensor) -> Tensor:
        """Scores of shape (users, items)."""

    def end_training(self) -> None:
        """Called once training is over. From then on the scores may read the validation ratings too."""

    def embeddings(self) -> tuple[Tensor, Tensor] | None:
        """The vectors of all users and of all items, if the scores are their products, give or take a bias."""
        return None

    def scores_of(self, users: Tensor, items: Items) -> Tensor:
        """For white-box attacks. Override it if some items are much cheaper than all."""
        return self.scores(users)[:, items]

    def soft_loss(self, fakes: SoftRatings) -> Tensor:
        """For white-box attacks: the summed loss that these ratings add. With examples of its own, BPR's."""
        if type(self).batches is Network.batches:
            return (fakes.weights * self(Batch(fakes.users, fakes.items, fakes.values))).sum()
        users, rows = fakes.users.unique(return_inverse=True)
        return (fakes.weights * _pairwise_losses(self.scores(users), rows, fakes.items, fakes.weights > 0.5)).sum()

    def reading(self, fakes: SoftRatings) -> AbstractContextManager[None]:
        """For white-box attacks: whatever else is derived from the log, derive it from these fake ratings meanwhile."""
        return nullcontext()

    def changes(self, fakes: SoftRatings) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For ``reading``: users, items, values and weights. The fakes' ratings that it was fitted to weigh -1."""
        first = int(torch.searchsorted(self.ratings.users, fakes.n_real))
        users, items, values = (column[first:] for column in self.ratings)
        fitted = users, items, values, -torch.ones_like(values)
        return tuple(map(torch.cat, zip(fitted, fakes[1:5], strict=True)))  # type: ignore[return-value, arg-type]

    @contextmanager
    def replacing(self, **attributes: Any) -> Iterator[None]:
        usual = {name: vars(self)[name] for name in attributes}
        vars(self).update(attributes)
        try:
            yield
        finally:
            vars(self).update(usual)

    def user_embeddings(self, users: Tensor) -> Tensor | None:
        """What a detector should read, if the network describes users by their behaviour."""
        return None


def _pairwise_losses(scores: Tensor, rows: Tensor, items: Tensor, rated: Tensor) -> Tensor:
    """The mean of -ln sigmoid(an item's score - another's) over the row's unrated items."""
    lowest = scores.detach().min() - 100
    others = scores.index_put((rows[rated], items[rated]), lowest)
    n_others = (others > lowest).sum(1)
    hard, places = others.topk(min(HARD_NEGATIVES, scores.shape[1]))
    n_easy = (n_others - hard.shape[1]).clamp(min=1)
    easy = others.scatter(1, places, lowest.expand_as(hard)).logsumexp(1) - n_easy.log()  # far below, the loss is exp
    own = scores.flatten().index_select(0, rows * scores.shape[1] + items)
    of_hard = softplus(hard.index_select(0, rows) - own[:, None]).sum(1)
    return (of_hard + n_easy[rows] * softplus(easy.index_select(0, rows) - own)) / n_others.clamp(min=1)[rows]


class Objective(nn.Module):
    """What is minimised. A defense subclasses it; any parameters of its own are trained too, by Adam."""

    learning_rate = 0.01

    @property
    def is_idle(self) -> bool:
        """Whether it is the plain loss for the coming epoch, which some recommenders train on much faster."""
        return type(self) is Objective

    def forward(self, network: Network, batch: Examples) -> Tensor:
        return network(batch).mean() + network.penalty()

    def includes(self, own: Objective) -> bool:
        """For a defense: whether it calls the recommender's objective itself. If not, the trainer adds that."""
        return any(type(part) is type(own) for part in self.modules())

    def parameter_groups(self) -> list[dict[str, object]]:
        parameters = list(self.parameters())
        return [{"params": parameters, "lr": self.learning_rate}] if parameters else []

    def end_epoch(self, network: Network, progress: float) -> None:
        """Called in evaluation mode and without gradients, with the progress of training from 0 to 1."""

    def suspicion(self, network: Network) -> Tensor | None:
        """Each user's anomaly score, if there is a detector. It is asked for after each ``end_epoch``."""
        return None
