"""The compiled loop of FRAUDAR."""

from heapq import heapify, heappop, heappush

import numpy as np

from robench import compiled


@compiled()
def peel(
    starts: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, degrees: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Remove the node of least weighted degree until none is left. Returns their order, and those degrees."""
    heap = [(degrees[node], node) for node in range(len(degrees))]
    heapify(heap)
    order, gone = np.empty(len(degrees), np.int64), np.zeros(len(degrees), np.bool_)
    for turn in range(len(degrees)):
        node = heappop(heap)[1]
        while gone[node]:  # an entry from before its degree fell
            node = heappop(heap)[1]
        order[turn], gone[node] = node, True
        for edge in range(starts[node], starts[node + 1]):
            other = int(neighbours[edge])
            if not gone[other]:
                degrees[other] -= weights[edge]
                heappush(heap, (degrees[other], other))
    return order, degrees[order]
