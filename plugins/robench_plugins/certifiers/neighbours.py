"""The certificate of a vote among nearest neighbours."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
import torch
from scipy import sparse

from robench import (
    Certificate,
    Dataset,
    InputError,
    Ratings,
    System,
    SystemCertifier,
    TrainingData,
    method,
    require_memory,
    rows_per_chunk,
)
from robench_plugins.defenses.shortlist import Shortlist
from robench_plugins.recommenders.user_knn.model import UserKnn
from robench_plugins.recommenders.user_knn.neighbourhood import Leaders, Neighbourhood, Neighbours, Question

LeadersOf = Callable[[slice, sparse.csr_array, sparse.csr_array, Question], Leaders]


class NeighboursCertifier(SystemCertifier):
    """robench's own certifier, proved in docs/certificates.md. It carries over to top-N lists the argument of Jia, Liu,
    Cao and Gong, "Certified Robustness of Nearest Neighbors against Data Poisoning and Backdoor Attacks", AAAI 2022.

    At worst, e fake users take the first e places among a user's neighbours, move the real ones down, and vote as they
    like. There is no sampling and no chance of error. It gives floors and a ceiling for `user-knn`, the same for
    `most-popular` as a baseline, and a ceiling for any recommender under `shortlist`.
    """

    def why_not(self, system: System) -> str:
        recommender, defense = system
        if isinstance(defense, Shortlist) and not defense.overrides(Shortlist, "fit", "size_for"):
            return ""
        votes = isinstance(recommender, UserKnn) and not recommender.overrides(UserKnn, "fit", "size_for")
        if not defense and (votes or recommender == method("recommender", "most-popular")):
            return ""
        return "neighbours certifies user-knn, most-popular, and any recommender under the defense shortlist"

    def check(self, dataset: Dataset) -> None:
        if self.top > dataset.ratings.n_items:
            raise InputError(f"top is {self.top:,}, but there are only {dataset.ratings.n_items:,} items")

    def certificate(self, system: System, data: TrainingData) -> Certificate:
        seen = data.train.interactions() + data.validation.interactions()
        if isinstance(system.defense, Shortlist):
            return Certificate(reachable=self._shortlisted(system.defense, data.train, seen))
        settings = system.recommender if isinstance(system.recommender, Neighbourhood) else None
        voters = _Voters(settings, data.train, seen)
        return Certificate(partial(voters.kept, self.top), partial(voters.reachable, self.top))

    def _shortlisted(
        self, shortlist: Shortlist, train: Ratings, seen: sparse.csr_array
    ) -> Callable[[np.ndarray, Sequence[int]], np.ndarray]:
        """An attack takes no support away, so the items that have it now stay rivals."""
        voters, supported = _Voters(shortlist, train, seen), train.item_counts >= shortlist.support
        has_full_list = supported.sum() - seen.sign() @ supported.astype(float) >= self.top

        def reachable(targets: np.ndarray, fake_users: Sequence[int]) -> np.ndarray:
            voted_in = voters.reachable(max(self.top, shortlist.size), targets, fake_users, supported)
            gains_support = train.item_counts[targets] + np.array(fake_users)[:, None, None] >= shortlist.support
            return voted_in & gains_support | ~has_full_list[:, None]

        return reachable


class _Voters:
    """Those of a neighbourhood, or else all users."""

    def __init__(self, settings: Neighbourhood | None, train: Ratings, seen: sparse.csr_array) -> None:
        self.settings, self.train, self.seen, self.neighbours = settings, train, seen, cache(Neighbours)

    def kept(self, top: int, wanted: sparse.csr_array, fake_users: Sequence[int]) -> np.ndarray:
        """r wanted items stay if the r-th of them is out of reach of the (N - r + 1)-th other."""
        require_memory(8 * len(fake_users) * self.train.n_users, "certifying so many users")
        kept = np.full((len(fake_users), self.train.n_users), top)
        for at, found in self._blocks(wanted, Question(np.arange(0), fake_users, top)):
            safe = found.wanted > found.others[..., ::-1] + found.push[:, None]
            kept[at] = np.minimum(kept[at], safe.sum(2).T)
        return kept

    def reachable(
        self, depth: int, targets: np.ndarray, fake_users: Sequence[int], rivals: np.ndarray | None = None
    ) -> np.ndarray:
        """A target stays out if it cannot draw level with the last of the leading rivals."""
        require_memory(2 * len(fake_users) * self.train.n_users * len(targets), "certifying so many targets")
        reachable = np.zeros((len(fake_users), self.train.n_users, len(targets)), dtype=bool)
        nothing, depth = sparse.csr_array(self.train.shape), min(depth, self.train.n_items)
        for at, found in self._blocks(nothing, Question(targets.astype(np.int64), fake_users, depth, rivals)):
            reachable[at] |= (found.targets + found.push[:, None] >= found.others[..., -1:]).transpose(1, 0, 2)
        return reachable

    def _blocks(self, wanted: sparse.csr_array, question: Question) -> Iterator[tuple[tuple[slice, slice], Leaders]]:
        """Each with its place in a table of fake users by users."""
        width = len(question.fake_users) * (2 * question.depth + len(question.targets))
        step = rows_per_chunk(width + (0 if self.settings else self.train.n_items), torch.device("cpu"))
        for first, leaders in self._models(question.fake_users):
            asked = question._replace(fake_users=question.fake_users[first:])
            for users in (slice(start, start + step) for start in range(0, self.train.n_users, step)):
                yield (slice(first, None), users), leaders(users, wanted[users], self.seen[users], asked)

    def _models(self, fake_users: Sequence[int]) -> Iterator[tuple[int, LeadersOf]]:
        """Enough fakes change the usual number of neighbours. Each number comes with the first budget that can."""
        if self.settings is None:
            yield 0, self._most_popular
            return
        possible = [self.settings.sizes_for(self.train.n_users, e) for e in fake_users]
        for size in possible[-1]:
            yield (
                [size in sizes for sizes in possible].index(True),
                self.neighbours(self.settings, self.train, size).leaders,
            )

    def _most_popular(self, users: slice, wanted: sparse.csr_array, seen: sparse.csr_array, asked: Question) -> Leaders:
        """Everyone votes, and a fake pushes nobody out."""
        counts, is_wanted, unseen = self.train.item_counts, wanted.toarray() > 0, seen.toarray() == 0
        others, own = (
            torch.from_numpy(counts * (unseen & kind)).topk(asked.depth).values.numpy()
            for kind in (~is_wanted, is_wanted)
        )
        return Leaders(others[:, None], own[:, None], counts[None, None, asked.targets], np.array(asked.fake_users))
