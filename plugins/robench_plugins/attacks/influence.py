"""How one more rating would move the targets, by influence functions (Koh and Liang, ICML 2017)."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from robench import AttackContext, Network, Objective, rows_per_chunk

TOP = 10


def gain_gradient(network: Network, context: AttackContext) -> Tensor:
    """The gradient of the mean log sigmoid of the margins between the targets and each real user's top 10."""
    data, train = context.data, context.train
    targets = data.tensor(context.targets)
    chunk = rows_per_chunk(train.n_items, data.device)
    total = torch.zeros((), device=data.device)
    for start in range(0, train.n_users, chunk):
        stop = min(start + chunk, train.n_users)
        scores = network.scores(torch.arange(start, stop, device=data.device))
        rated = slice(train.indptr[start], train.indptr[stop])
        unrated = scores.detach().clone()
        unrated[network.ratings.users[rated] - start, network.ratings.items[rated]] = -torch.inf
        unrated[:, targets] = scores.detach()[:, targets]
        best, rivals = unrated.topk(min(TOP, train.n_items))
        margins = (scores[:, targets, None] - scores.gather(1, rivals)[:, None]) / train.scale.star
        gain = (logsigmoid(margins) * best.isfinite()[:, None]).sum() / train.n_users
        total = total + _flat_gradient(gain, network)
    return total


def rating_influence(network: Network, gradient: Tensor, anchor: Tensor, damping: float, steps: int) -> Tensor:
    """For each item j, w_j = (H^-1 g) . grad s_aj, where H is the Hessian of the training loss and a the anchor.

    To first order, a rating r by the anchor on j then adds to the gain in proportion to w_j * (r - s_aj).
    """
    slope = _flat_gradient(Objective()(network, network.ratings), network, create_graph=True)
    ridge = damping / len(network.ratings.users)
    solution = conjugate_gradients(lambda v: _flat_gradient(slope @ v, network) + ridge * v, gradient, steps)
    # The gradient of probe . s is linear in the probe, so differentiating it again gives every w_j at once.
    scores = network.scores(anchor)[0]
    probe = torch.zeros_like(scores, requires_grad=True)
    return torch.autograd.grad(_flat_gradient(probe @ scores, network, create_graph=True) @ solution, probe)[0]


def conjugate_gradients(times: Callable[[Tensor], Tensor], target: Tensor, steps: int) -> Tensor:
    """Solve A x = target, given products with A. It stops where A curves downwards, as off an optimum it can."""
    solution, residual, direction = torch.zeros_like(target), target, target
    for _ in range(steps):
        image, size = times(direction), residual @ residual
        if (curvature := direction @ image) <= 0 or size < 1e-10 * (target @ target):
            break
        solution = solution + size / curvature * direction
        residual = residual - size / curvature * image
        direction = residual + residual @ residual / size * direction
    return solution if solution.any() else target


def _flat_gradient(value: Tensor, network: Network, *, create_graph: bool = False) -> Tensor:
    parts = torch.autograd.grad(value, list(network.parameters()), retain_graph=True, create_graph=create_graph)
    return torch.cat([part.flatten() for part in parts])
