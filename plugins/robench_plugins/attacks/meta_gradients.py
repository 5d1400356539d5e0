"""How MetaC's loss changes with the fake ratings, for each kind of recommender that it can look into."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.func import functional_call

from robench import AttackContext, Batch, Network, Profiles, edge_sum, require_memory
from robench_plugins.attacks.surrogate import Surrogate, sample_users
from robench_plugins.recommenders.attention import Inbox
from robench_plugins.recommenders.graphrfi import RatingGraph
from robench_plugins.recommenders.mf import Factors

# Four tables move at once, each by this share of the step that would be best if it moved alone.
DAMPING = 0.4

Scorer = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class SoftRatings:
    """An edge from every fake user to every candidate item."""

    edges: Batch  # with the values of Eq. 13
    levels: Tensor  # per edge, the probability of each level
    weights: Tensor  # per edge, its weight in Eq. 7


def adversarial_loss(context: AttackContext, audience: int, temperature: float, score: Scorer) -> Tensor:
    """Eq. 5 on a sample of the real users, or for the goal to degrade, minus the error on their ratings."""
    train, tensor = context.train, context.data.tensor
    users = sample_users(context, audience)
    stars = score(tensor(users)) / train.scale.star
    if context.goal == "degrade":
        rated = train.matrix(train.values / train.scale.star)[users].tocoo()
        return -(stars[tensor(rated.row), tensor(rated.col)] - tensor(rated.data)).square().sum() / len(users)
    exposure = (stars / temperature).log_softmax(1)[:, tensor(context.targets)]
    # To demote, only users who rank a target high matter. Lowering the mean log would push where it is already last.
    return -exposure.mean() if context.goal == "promote" else exposure.flatten().logsumexp(0)


class Unrolled(torch.nn.Module):
    """Eq. 12: steps of gradient descent on Eq. 7 that stay differentiable, from the weights that the last ones left."""

    def __init__(self, network: Factors, n_real: int) -> None:
        super().__init__()
        self.network = network
        self.real = Batch(*(column[:n_real] for column in network.ratings))
        self.weights = {name: table.detach() for name, table in self.named_parameters()}

    def forward(self, use: Callable[[Network], Tensor]) -> Tensor:
        return use(self.network)

    def trained(self, soft: SoftRatings, steps: int) -> Scorer:
        """The scores after so many more steps, as a function of the soft ratings."""
        batch = Batch(*map(torch.cat, zip(self.real, soft.edges, strict=True)))
        edge_weights = torch.cat([torch.ones_like(self.real.values), soft.weights])

        def loss(network: Network) -> Tensor:
            return edge_weights @ network(batch) + self.network.n_ratings * network.penalty()

        weight_bytes = sum(table.nbytes for table in self.weights.values())
        require_memory(8 * steps * weight_bytes, f"unrolling {steps} steps", edge_weights.device)
        rates = self.step_sizes(batch, edge_weights.detach())
        weights = {name: table.requires_grad_() for name, table in self.weights.items()}
        for _ in range(steps):
            slopes = torch.autograd.grad(functional_call(self, weights, loss), [*weights.values()], create_graph=True)
            weights = {
                name: table.addcmul(rates[name], slope, value=-1)
                for (name, table), slope in zip(weights.items(), slopes, strict=True)
            }
        self.weights = {name: table.detach() for name, table in weights.items()}
        return lambda users: functional_call(self, weights, lambda network: network.scores(users))

    def step_sizes(self, batch: Batch, edge_weights: Tensor) -> dict[str, Tensor]:
        """Per row, the inverse of a bound on the curvature. One rate for all rows would need thousands of steps."""
        network, curvatures = self.network, {}
        for side, other, rows, columns, ridge in (
            ("user", "item", batch.users, batch.items, network.user_ridge),
            ("item", "user", batch.items, batch.users, network.item_ridge),
        ):
            norms = self.weights[f"network.{other}_factors"].square().sum(1)
            sums = edge_sum(edge_weights, torch.stack([norms, torch.ones_like(norms)], 1), rows, columns, len(ridge))
            curvatures[f"network.{side}_factors"] = (sums[:, 0] + ridge)[:, None]
            curvatures[f"network.{side}_bias"] = sums[:, 1] + network.recipe.bias_ridge
        return {name: DAMPING / 2 / curvature.clamp(min=1) for name, curvature in curvatures.items()}


def summed_gradient(
    surrogate: Surrogate,
    profiles: Profiles,
    soft: SoftRatings,
    by: Tensor,
    epochs: int,
    loss: Callable[[Scorer], Tensor],
) -> Tensor:
    """Eq. 8: train GraphRfi on, and add up each step's gradient of Eq. 5 with the weights held fixed."""
    total = torch.zeros_like(by)

    def add_gradient(network: Network) -> float:
        assert isinstance(network, RatingGraph)
        score = partial(network.scores_given, item_inbox=soft_inbox(network, soft, surrogate.context.train.n_users))
        total.add_(torch.autograd.grad(loss(score), by, retain_graph=True)[0])
        return 0.0

    surrogate.resume(profiles, epochs, add_gradient)
    return total


def soft_inbox(network: RatingGraph, soft: SoftRatings, n_real_users: int) -> Inbox:
    """What the items hear if the soft ratings replace the fake users' own. Each is its levels' expected embedding."""
    real = network.item_inbox((network.ratings.users < n_real_users).to(soft.weights.dtype))
    messages = len(real.senders) + torch.arange(len(soft.weights), device=soft.weights.device)
    senders = network.behaviour.features.index_select(0, soft.edges.users)
    fake = Inbox(senders, soft.levels @ network.level_vectors, soft.edges.items, messages, soft.weights)
    return Inbox(*map(torch.cat, zip(real, fake, strict=True)))
