"""Groups of real users with similar ratings, and item sets that are typical of each."""

import numpy as np
import torch
from scipy import sparse

from robench import AttackContext, rows_per_chunk


def k_means(rows: sparse.csr_array, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster and the clusters' centres, by Lloyd's algorithm from random rows."""
    centres = rows[rng.choice(rows.shape[0], min(count, rows.shape[0]), replace=False)].toarray()
    clusters = np.full(rows.shape[0], -1)
    for _ in range(100):
        previous, clusters = clusters, np.argmin((centres**2).sum(1) - 2 * (rows @ centres.T), axis=1)
        if np.array_equal(previous, clusters):
            break
        members = clusters[:, None] == np.arange(len(centres))
        centres = (rows.T @ (members / np.maximum(members.sum(0), 1))).T
    return clusters, centres


def typical_fillers(context: AttackContext, centre: np.ndarray, count: int) -> np.ndarray:
    """`count` sets of distinct fillers, drawn in proportion to a centre's entries."""
    # The floor lets a narrow taste fill the budget.
    weights = context.data.tensor(centre + 1e-9, torch.float32)
    weights[context.data.tensor(context.targets)] = 0
    chunk = rows_per_chunk(len(weights), weights.device)
    sizes = [min(chunk, count - start) for start in range(0, count, chunk)]
    return torch.cat([weights.expand(size, -1).multinomial(context.n_fillers) for size in sizes]).cpu().numpy()
