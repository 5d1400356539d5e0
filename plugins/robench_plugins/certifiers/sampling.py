"""The votes of base models that are trained on random samples of users."""

from dataclasses import replace

import numpy as np
import torch
from pydantic import PositiveInt
from scipy import sparse

from robench import (
    Ballot,
    Dataset,
    InputError,
    Method,
    MethodError,
    Ratings,
    Recommender,
    TrainingData,
    Votes,
    rows_per_chunk,
    seeded,
)
from robench_plugins.best_items import best_items

PAPER_SAMPLE = 200
RATINGS_PER_ELEMENT = 8  # ratings are only read, so they bound a batch's time and not its memory


class Sampling(Method):
    """The settings that an ensemble and its certificate must share."""

    sample_users: PositiveInt | None = None
    """s, the users that each base model is trained on. Null means 200, or half of the users if that is fewer."""
    base_top: PositiveInt = 1
    """N', the items that each of those users votes for."""

    def sample_size(self, n_users: int) -> int:
        return self.sample_users or min(PAPER_SAMPLE, -(-n_users // 2))

    def ballot(self) -> SampleBallot:
        return SampleBallot(sample_users=self.sample_users, base_top=self.base_top)

    def check(self, dataset: Dataset) -> None:
        self.check_shape(*dataset.ratings.shape)

    def check_shape(self, n_users: int, n_items: int) -> None:
        if self.sample_size(n_users) > n_users:
            raise InputError(f"sample_users is {self.sample_users:,}, but there are only {n_users:,} users")
        if self.base_top > n_items:
            raise InputError(f"base_top is {self.base_top:,}, but there are only {n_items:,} items")


class SampleBallot(Sampling, Ballot):
    """Each model is trained on s users, drawn without replacement, who then vote for their best N' unrated items."""

    def cast(self, recommender: Recommender, data: TrainingData, models: range) -> Votes:
        from robench_plugins.certifiers.sampling_kernels import draw_samples

        n_users, n_items = shape = data.train.shape
        self.check_shape(n_users, n_items)
        size = self.sample_size(n_users)
        per_user = self.base_top + len(data.train) // (n_users * RATINGS_PER_ELEMENT)
        batch = rows_per_chunk(size * per_user, data.device)
        votes = Votes(sparse.csr_array(shape, dtype=np.int64), 0, np.zeros(n_users, dtype=np.int64))
        for first in range(0, len(models), batch):
            samples, seeds = draw_samples(data.seed, np.array(models[first : first + batch]), n_users, size)
            samples.sort()
            chosen = recommender.vote(data, samples, seeds, self.base_top)
            if chosen is None:
                pairs = zip(samples, seeds.tolist(), strict=True)
                chosen = np.stack([fit_and_vote(recommender, data, *pair, self.base_top) for pair in pairs])
            votes += self._tally(samples, np.asarray(chosen), shape)
        return votes

    def _tally(self, samples: np.ndarray, chosen: np.ndarray, shape: tuple[int, int]) -> Votes:
        from robench_plugins.certifiers.sampling_kernels import count_votes

        expected = (*samples.shape, self.base_top)
        if chosen.shape != expected or chosen.dtype.kind != "i" or chosen.min() < -1 or chosen.max() >= shape[1]:
            raise MethodError(f"vote must return item indices or -1, in an array of shape {expected}")
        lists = np.ascontiguousarray(chosen, dtype=np.int32).reshape(-1, self.base_top)
        appearances, counts, repeats = count_votes(samples.ravel(), lists, *shape)
        if repeats:
            raise MethodError("a base model voted twice for one item, which would void the certificate")
        return Votes(sparse.csr_array(counts, shape), len(samples), appearances)


def fit_and_vote(recommender: Recommender, data: TrainingData, sample: np.ndarray, seed: int, top: int) -> np.ndarray:
    """What ``Recommender.vote`` returns for one sample, from ``fit`` alone.

    The recommender sees nothing of the other users, not even how many they are or which items they know.
    """
    votes = np.full((len(sample), top), -1)
    own = data.train.select(data.train.rows_of(sample))
    if not len(own):
        return votes
    catalogue, items = np.unique(own.items, return_inverse=True)
    users = np.searchsorted(sample, own.users)
    train = Ratings(users, items, own.values, own.times, len(sample), len(catalogue), own.scale)
    labels = {"known_fraudsters": data.known_fraudsters[sample], "reported": data.reported[sample]}
    rated, chunk = train.interactions(), rows_per_chunk(train.n_items, data.device)
    with seeded(seed, data.device):
        model = recommender.fit(replace(TrainingData.of(train, seed, data.device), **labels))
        for first in range(0, len(sample), chunk):
            hidden = data.tensor(rated[first : first + chunk].toarray(), torch.bool)
            with torch.no_grad():
                found = model.scores(torch.arange(first, first + len(hidden), device=data.device))
            scores = found.to(data.device) if isinstance(found, torch.Tensor) else data.tensor(found)
            if scores.shape != hidden.shape or not scores.isfinite().all():
                raise MethodError(f"a base model must return finite scores of shape {tuple(hidden.shape)}")
            votes[first : first + chunk] = best_items(scores.double(), hidden, top).cpu().numpy()
    return np.where(votes < 0, -1, catalogue[votes])
