"""A certifier, with its own way of gathering votes."""

import zlib

import numpy as np
import torch
from pydantic import PositiveInt
from scipy import sparse

from robench import Ballot, Certifier, Recommender, TrainingData, Votes


class GroupVotes(Ballot):
    """Model k learns from group k alone. It votes, for every user, for the items that its group likes best."""

    groups: PositiveInt
    base_top: PositiveInt

    def cast(self, recommender: Recommender, data: TrainingData, models: range) -> Votes:
        train = data.train
        # A user's group follows from their own items, so no fake user can move a real one.
        group = np.array([zlib.crc32(items) % self.groups for items in np.split(train.items, train.indptr[1:-1])])
        counts = sparse.csr_array(train.shape, dtype=np.int64)
        for index in models:
            if (members := np.flatnonzero(group == index)).size:
                model = recommender.fit(TrainingData.of(train.without_users(group != index), data.seed, data.device))
                with torch.no_grad():
                    liking = torch.as_tensor(model.scores(data.tensor(members))).mean(0).cpu().numpy()
                best = np.argsort(-liking, kind="stable")[: self.base_top]
                chosen = np.zeros(train.n_items, dtype=np.int64)
                chosen[best] = 1
                counts += sparse.csr_array(np.ones((train.n_users, 1), dtype=np.int64)) @ sparse.csr_array(chosen[None])
        return Votes(counts, len(models))


class Partition(Certifier):
    """After Levine and Feizi, "Deep Partition Aggregation", ICLR 2021.

    A fake user falls into one group, so e of them change at most e models, and no item gains or loses more than e
    votes. There is no sampling error. The base model's fit must not depend on users who have no ratings.
    """

    models: PositiveInt = 20
    base_top: PositiveInt = 20
    """How many items each model votes for."""

    def ballot(self) -> Ballot:
        return GroupVotes(groups=self.models, base_top=self.base_top)

    def certify(self, votes: Votes, wanted: sparse.csr_array) -> np.ndarray:
        counts, is_wanted = votes.counts.toarray(), wanted.toarray() > 0
        # An item is safe if it stays ahead of the best item outside the list.
        runner_up = np.sort(counts, axis=1)[:, -self.top - 1, None]
        return np.array([(is_wanted & (counts - e > runner_up + e)).sum(1) for e in self.fake_users])
