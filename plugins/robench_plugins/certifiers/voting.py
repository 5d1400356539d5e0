"""What the certifiers of a voting ensemble share."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from robench import Certifier, InputError, Votes, require_memory
from robench_plugins.certifiers.bounds import Bounds, largest_counts, odds_of_a_fake
from robench_plugins.certifiers.sampling import Sampling


class VotingCertifier(Sampling, Certifier):
    """It bounds the vote probabilities. A subclass says how much of a lead keeps r items in a list."""

    holds_for: ClassVar[str] = "the ideal ensemble"

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.001
    """The chance that the certificate is wrong for any user at any number of fake users."""
    bounds: Literal["paper", "conditional"] = "paper"
    """`conditional` is tighter at the same alpha: it counts only the models that saw the user, and fewer items."""

    @abstractmethod
    def margins(self, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
        """In column r - 1: r wanted items stay in the top N if the attacker's sigma is below this.

        ``lower`` bounds each user's N most voted wanted items and ``upper`` the N most voted others, in falling order.
        """

    def certify(self, votes: Votes, wanted: sparse.csr_array) -> np.ndarray:
        self._check_votes(votes)
        n_items = votes.counts.shape[1]
        inside = sparse.csr_array(votes.counts.multiply(wanted.astype(bool)))
        if self.reference == "clean":  # the votes chose the wanted items, so any item may need either bound
            n_bounds = 2 * n_items if self.bounds == "paper" else n_items + min(2 * self.top, n_items)
        else:
            n_bounds = n_items if self.bounds == "paper" else np.minimum(np.diff(wanted.indptr) + self.top, n_items)
        bounds = self._bounds(votes, n_bounds)
        lower = bounds.lower(largest_counts(inside, self.top))
        margins = self.margins(lower, bounds.upper(largest_counts(votes.counts - inside, self.top)))
        return np.stack([(margins > sigma).sum(1) for sigma in self._sigmas(votes)])

    def reachable(self, votes: Votes, targets: np.ndarray) -> np.ndarray:
        """A target stays out if N items lead it by more than the attacker can add."""
        self._check_votes(votes)
        bounds = self._bounds(votes, votes.counts.shape[1] + len(targets))
        last_listed = bounds.lower(largest_counts(votes.counts, self.top)[:, -1:])
        lead = last_listed - bounds.upper(votes.counts[:, targets].toarray())
        return np.stack([~(lead > sigma) for sigma in self._sigmas(votes)])

    def check_shape(self, n_users: int, n_items: int) -> None:
        super().check_shape(n_users, n_items)
        if self.top > n_items:
            raise InputError(f"top is {self.top:,}, but there are only {n_items:,} items")

    def _bounds(self, votes: Votes, bounds_per_user: int | np.ndarray) -> Bounds:
        level = self.alpha / votes.counts.shape[0] / bounds_per_user
        return Bounds(self._trials(votes).reshape(-1, 1), np.reshape(level, (-1, 1)))

    def _trials(self, votes: Votes) -> np.ndarray:
        if self.bounds == "paper":
            return np.full(votes.counts.shape[0], votes.models)
        if votes.appearances is None:
            raise InputError("conditional bounds need to know how many models were trained on each user")
        return votes.appearances

    def _sigmas(self, votes: Votes) -> list[float]:
        """For each e, the most that an attacker can add to one item's probability."""
        n_users = votes.counts.shape[0]
        size = self.sample_size(n_users)
        in_sample = size / n_users if self.bounds == "paper" else 1
        return [in_sample * odds_of_a_fake(n_users, size, e) for e in self.fake_users]

    def _check_votes(self, votes: Votes) -> None:
        """Refuse counts that these settings cannot have produced, since bounds from them would mean nothing."""
        n_users, n_items = votes.counts.shape
        self.check_shape(n_users, n_items)
        require_memory(8 * n_users * (8 * self.top + 2 * len(self.fake_users)), "certifying so many users")
        trials, size, totals = self._trials(votes), self.sample_size(n_users), votes.counts.sum(1)
        most = votes.counts.max(1).toarray().ravel()
        if (over := most > trials).any():
            raise InputError(f"an item has {most[over][0]:,} votes, more than the {trials[over][0]:,} models")
        if (over := totals > trials * self.base_top).any():
            raise InputError(
                f"a user has {totals[over][0]:,} votes, "
                f"more than {trials[over][0]:,} models cast with base_top {self.base_top}"
            )
        if totals.sum() > votes.models * size * self.base_top:
            raise InputError(
                f"there are {totals.sum():,} votes, "
                f"more than {votes.models:,} models cast with sample_users {size} and base_top {self.base_top}"
            )
