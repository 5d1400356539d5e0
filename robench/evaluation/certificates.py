"""Turning a certifier's answers into metrics."""

import numpy as np
from scipy import sparse

from robench.contracts.certifier import Certifier, Votes
from robench.data.ratings import places_within
from robench.errors import MethodError
from robench.evaluation.metrics import eligible_users, overlap_metrics
from robench.evaluation.ranking import users_of


def certified_metrics(
    certifier: Certifier, votes: Votes, test: sparse.csr_array, seen: sparse.csr_array, targets: np.ndarray
) -> dict[int, dict[str, float]]:
    """The metrics for each number of fake users."""
    top = certifier.top
    wanted = test if certifier.reference == "test" else most_voted(votes.counts, top).sign()
    n_wanted = np.diff(wanted.indptr)
    if not n_wanted.any():
        raise MethodError("the base models cast no vote, so there is nothing to certify")
    sizes = np.asarray(certifier.certify(votes, wanted.copy()))
    shape = (len(certifier.fake_users), len(n_wanted))
    if sizes.shape != shape or not ((sizes >= 0) & (sizes <= np.minimum(n_wanted, top))).all():
        raise MethodError(f"certified sizes must have shape {shape} and lie between 0 and min(top, wanted items)")
    metrics = {
        e: {f"certified_{name}": value for name, value in overlap_metrics(row, n_wanted, top).items()}
        for e, row in zip(certifier.fake_users, sizes, strict=True)
    }
    eligible = eligible_users(seen, targets)
    if eligible.any() and (reachable := certifier.reachable(votes, targets.copy())) is not None:
        if reachable.shape != (*shape, len(targets)) or reachable.dtype != bool:
            raise MethodError(f"reachable must return a mask of shape {(*shape, len(targets))}")
        audience = eligible.sum(0)
        for e, mask in zip(certifier.fake_users, reachable, strict=True):
            shares = (mask & eligible).sum(0)[audience > 0] / audience[audience > 0]
            metrics[e][f"certified_target_hr@{top}"] = float(shares.mean())
    return metrics


def most_voted(counts: sparse.csr_array, top: int) -> sparse.csr_array:
    """The counts of each user's ``top`` items by votes."""
    users = users_of(counts)
    best = places_within(users, -counts.data.astype(np.int64), counts.indices) < top
    return sparse.csr_array((counts.data[best], (users[best], counts.indices[best])), counts.shape)
