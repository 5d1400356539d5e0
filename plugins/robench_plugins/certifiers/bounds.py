"""Confidence bounds on vote probabilities, and how far fake users move those. Proofs: docs/certificates.md."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from robench import places_within

SLACK = 1e-9  # far above the rounding errors, and always applied against the certificate


@dataclass(frozen=True, eq=False)
class Bounds:
    """One-sided Clopper-Pearson bounds. Counts have one row per user, and both fields are columns."""

    trials: np.ndarray
    level: np.ndarray  # the chance that one bound is wrong

    def lower(self, counts: np.ndarray) -> np.ndarray:
        bound = special.betaincinv(counts, self.trials - counts + 1, self.level)
        return np.where(counts > 0, bound * (1 - SLACK), 0)

    def upper(self, counts: np.ndarray) -> np.ndarray:
        bound = special.betainccinv(counts + 1, self.trials - counts, self.level)
        return np.where(counts < self.trials, bound * (1 + SLACK), 1)


def odds_of_a_fake(n_users: int, sample_users: int, fake_users: int) -> float:
    """The odds that a sample which holds a given real user also holds a fake one: C(n+e-1, s-1) / C(n-1, s-1) - 1."""
    log_ratio = np.log1p(min(fake_users, 2**63) / (n_users - np.arange(1, sample_users))).sum()
    return float(np.expm1(min(log_ratio, 100))) * (1 + SLACK)  # either cap is far past the last certificate


def largest_counts(counts: sparse.csr_array, top: int) -> np.ndarray:
    """Each user's ``top`` largest counts in falling order. Items without a vote fill the rest."""
    users = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    places = places_within(users, -counts.data.astype(np.int64))
    largest, kept = np.zeros((counts.shape[0], top), dtype=np.int64), places < top
    largest[users[kept], places[kept]] = counts.data[kept]
    return largest
