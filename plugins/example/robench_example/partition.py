"""A certifier, with its own way of gathering votes."""

import zlib
from dataclasses import replace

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
        group = np.array([zlib.crc32(items.data) % self.groups for items in np.split(train.items, train.indptr[1:-1])])
        tally = np.zeros(train.n_items, dtype=np.int64)
        for index in models:
            own = train.without_users(group != index)
            members, users = np.unique(own.users, return_inverse=True)
            if len(members):
                rows = replace(own, users=users, n_users=len(members))
                model = recommender.fit(TrainingData.of(rows, data.seed, data.device))
                with torch.no_grad():
                    liking = model.scores(data.tensor(range(len(members)))).mean(0).tolist()
                tally[np.argsort(-np.array(liking), kind="stable")[: self.base_top]] += 1
        return Votes(sparse.csr_array(np.tile(tally, (train.n_users, 1))), len(models))


class Partition(Certifier):
    """After Levine and Feizi, "Deep Partition Aggregation", ICLR 2021.

    A fake user falls into one group, so e of them change at most e models, and no item gains or loses more than e
    votes. There is no sampling error. To stay short, this example holds users x items in memory.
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
