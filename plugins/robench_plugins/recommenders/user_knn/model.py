"""The certifiable recommender."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from robench import ALL, Batch, Hypergradient, Items, Model, Recommender, SoftRatings, TrainingData, WhiteBox
from robench_plugins.recommenders.histories import Histories
from robench_plugins.recommenders.user_knn.neighbourhood import Neighbourhood, Neighbours

LEAST_WIDTH = 0.1  # of the sigmoid that stands for the weights, in the log of the similarity


@dataclass(frozen=True, eq=False, kw_only=True)
class Voted(Model):
    neighbours: Neighbours


class UserKnn(Neighbourhood, Recommender):
    """The users who are most like a user vote for their items, as in Sarwar, Karypis, Konstan and Riedl, "Analysis of
    Recommendation Algorithms for E-Commerce", EC 2000. Every rating counts as an interaction.

    A similarity depends on two profiles alone, and a vote's weight only on the voter's rank. So a fake user gains
    nothing more from being very similar, and the certifier `neighbours` can bound every attack.
    """

    def fit(self, data: TrainingData) -> Model:
        neighbours = Neighbours(self, data.train)
        return Voted(lambda users: torch.from_numpy(neighbours.votes(users.cpu().numpy())), neighbours=neighbours)

    def white_box(self, data: TrainingData, model: Model, n_real: int, method: Hypergradient) -> WhiteBox:
        neighbours = model.neighbours if isinstance(model, Voted) else Neighbours(self, data.train)
        return SoftRanks(neighbours, self, data, n_real)


class SoftRanks(WhiteBox):
    """Ranks have no gradient. So a fake's weight is a sigmoid of its similarity, placed where the real weights fade.

    It moves the fit's own votes by what the fakes add under those weights, less what they push out.
    """

    def __init__(self, neighbours: Neighbours, settings: Neighbourhood, data: TrainingData, n_real: int) -> None:
        self.neighbours, self.settings, self.data, self.histories = neighbours, settings, data, Histories(data)
        fitted = Batch.of(data.train.select(data.train.users >= n_real), data)
        self.fitted = SoftRatings(n_real, *fitted, torch.ones_like(fitted.values))

    def scores(self, fakes: SoftRatings, users: Tensor, items: Items = ALL) -> Tensor:
        neighbours, train = self.neighbours, self.data.train
        columns = torch.cat([fakes.items, self.fitted.items]).unique()
        rated, (middle, width) = self.histories.table(users, columns), self._fading(users.cpu().numpy())
        votes = self.data.tensor(neighbours.votes(users.cpu().numpy()), torch.float32)[:, items]
        shares = votes / neighbours.total

        def added(ratings: SoftRatings) -> Tensor:
            rows = ratings.dense(train.n_users, columns)
            lengths = rows.sum(1).clamp(min=1) + self.settings.shrink
            similarity = (rated @ rows.T + 0.25).log() - self.settings.asymmetry * lengths.log()
            weights = neighbours.full * torch.sigmoid((similarity - middle) / width)
            whole = rows.new_zeros(len(rows), train.n_items).index_copy(1, columns, rows)
            return weights @ whole[:, items] - weights.sum(1, keepdim=True) * shares

        return votes + added(fakes) - added(self.fitted)

    def _fading(self, users: np.ndarray) -> tuple[Tensor, Tensor]:
        """From the similarities at a quarter and at three quarters of the fade."""
        neighbours, rated = self.neighbours, self.data.train.interactions()
        logs = []
        for share in (0.75, 0.25):
            rank = min(int(neighbours.size - share * neighbours.full), neighbours.nearest.shape[1] - 1)
            others = neighbours.nearest[users, rank]
            common = rated[users].multiply(rated[others]).sum(1) * (others >= 0)
            scales = np.where(others >= 0, neighbours.scales[others], np.median(neighbours.scales))
            logs.append(self.data.tensor(np.log((common + 0.25) * scales), torch.float32)[:, None])
        return (logs[0] + logs[1]) / 2, ((logs[0] - logs[1]) / 2).clamp(min=LEAST_WIDTH)
