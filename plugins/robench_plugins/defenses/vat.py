"""Vulnerability-aware adversarial training."""

import torch
from torch import Tensor

from robench import Examples, Network
from robench_plugins.defenses.adversarial_training import AdversarialTraining, gradients_of, lengths

LARGEST_FACTOR = 2.0


class Vat(AdversarialTraining):
    """Zhang et al., "Improving the Shortest Plank: Vulnerability-Aware Adversarial Training for Robust Recommender
    System", RecSys 2024.

    Adversarial training in which user u's noise is scaled by c_u = 2 * sigmoid(mean L / L_u - 1), where L_u is the sum
    of u's losses in the batch. The users who are fitted best get the most noise.

    The paper moves the three embeddings of each BPR triple separately. To suit any network, the noise here is on the
    parameters: the gradient of the losses weighted by c, over the length of the unweighted gradient. A user's own
    embedding so moves by exactly epsilon * c_u, and an item's by a blend of its raters' factors, at most 2 * epsilon.
    The authors choose `epsilon` between 0.4 and 0.6 for each data set, and 0.3 on LightGCN.
    """

    def directions(self, network: Network, batch: Examples, loss: Tensor) -> list[Tensor]:
        losses = network(batch)
        weighted = gradients_of((vulnerability(losses.detach(), batch.users) * losses).mean(), network)
        plain = gradients_of(losses.mean(), network)
        return [
            gradient / torch.maximum(plain_length, length / LARGEST_FACTOR)
            for gradient, length, plain_length in zip(
                weighted, lengths(weighted, network), lengths(plain, network), strict=True
            )
        ]


def vulnerability(losses: Tensor, users: Tensor) -> Tensor:
    """The factor c_u of each example's user."""
    distinct, owner = users.unique(return_inverse=True)
    totals = losses.new_zeros(len(distinct)).index_add_(0, owner, losses).clamp_(min=1e-12)
    return LARGEST_FACTOR * torch.sigmoid(totals.mean() / totals - 1)[owner]
