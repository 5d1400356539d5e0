"""Turning a certificate into metrics."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy import sparse

from robench.contracts.certifier import Certificate
from robench.contracts.recommender import Model
from robench.data.ratings import places_within
from robench.devices import rows_per_chunk
from robench.errors import MethodError
from robench.evaluation.metrics import eligible_users, overlap_metrics
from robench.evaluation.ranking import users_of

BUDGETS_AT_ONCE = 24  # in the search for a price
Curve = dict[int, dict[str, float]]  # the metrics for each number of fake users


def floors(certificate: Certificate, wanted: sparse.csr_array, top: int, fake_users: Sequence[int]) -> Curve:
    assert certificate.kept
    n_wanted = np.diff(wanted.indptr)
    if not n_wanted.any():
        raise MethodError("no user has a test item or a list, so there is nothing to certify")
    sizes, shape = np.asarray(certificate.kept(wanted.copy(), fake_users)), (len(fake_users), len(n_wanted))
    if sizes.shape != shape or not ((sizes >= 0) & (sizes <= np.minimum(n_wanted, top))).all():
        raise MethodError(f"certified sizes must have shape {shape} and lie between 0 and min(top, wanted items)")
    return {
        e: {f"certified_{name}": value for name, value in overlap_metrics(row, n_wanted, top).items()}
        for e, row in zip(fake_users, sizes, strict=True)
    }


def ceilings(
    certificate: Certificate, seen: sparse.csr_array, targets: np.ndarray, fake_users: Sequence[int]
) -> dict[int, float]:
    """On the targets' hit ratio. Empty if the certificate has none."""
    eligible = eligible_users(seen, targets)
    reachable = certificate.reachable(targets.copy(), fake_users) if certificate.reachable and eligible.any() else None
    if reachable is None:
        return {}
    if reachable.shape != (shape := (len(fake_users), *eligible.shape)) or reachable.dtype != bool:
        raise MethodError(f"reachable must return a mask of shape {shape}")
    audience = eligible.sum(0)
    shares = (reachable & eligible).sum(1)[:, audience > 0] / audience[audience > 0]
    return dict(zip(fake_users, shares.mean(1).tolist(), strict=True))


def certified_price(
    ceilings_at: Callable[[Sequence[int]], dict[int, float]], known: dict[int, float], goal: float, most: int
) -> int:
    """The fewest fake users whose ceiling reaches the goal, or ``most``. No attack with fewer can reach it."""
    known = dict(known)
    while True:
        enough = min([most, *(max(e, 1) for e, ceiling in known.items() if ceiling >= goal)])
        short = max([0, *(e for e in known if e < enough)])
        if enough == short + 1:
            return enough
        known |= ceilings_at(
            np.unique(np.geomspace(short + 1, enough - 1, BUDGETS_AT_ONCE).round().astype(int)).tolist()
        )


def most_voted(counts: sparse.csr_array, top: int) -> sparse.csr_array:
    """The counts of each user's ``top`` items by votes."""
    users = users_of(counts)
    best = places_within(users, -counts.data.astype(np.int64), counts.indices) < top
    return sparse.csr_array((counts.data[best], (users[best], counts.indices[best])), counts.shape)


@torch.no_grad()
def top_lists(model: Model, seen: sparse.csr_array, top: int, device: torch.device) -> sparse.csr_array:
    """1 for each user's ``top`` best unseen items."""
    parts = []
    for users in torch.arange(seen.shape[0], device=device).split(rows_per_chunk(seen.shape[1], device)):
        hidden = torch.tensor(seen[users.cpu().numpy()].toarray() > 0, device="cpu")
        scores = torch.as_tensor(model.scores(users), device="cpu").double().masked_fill(hidden, -torch.inf)
        listed = torch.zeros_like(hidden).scatter(1, scores.topk(min(top, seen.shape[1])).indices, True)
        parts.append(sparse.csr_array((listed & ~hidden).numpy(), dtype=np.float32))
    return sparse.vstack(parts, format="csr")
