"""The CLeaR attack."""

from dataclasses import replace
from typing import cast

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import elu

from robench import Attack, AttackContext, GradientRecommender, Network, Profiles, Recommender, Scale, method
from robench_plugins.attacks.judge import Judge
from robench_plugins.attacks.plausible import like_any_rating
from robench_plugins.attacks.surrogate import Surrogate, sample_users

AUDIENCE = 2048  # real users in the attack's loss
RETRAINING = 0.1  # the share of the recommender's epochs after each round


class Clear(Attack):
    """Wang, Yu, Gao, Yin, Cui and Sadiq, "Unveiling Vulnerabilities of Contrastive Recommender Systems to Poisoning
    Attacks", KDD 2024.

    Fakes start with random fillers. In each round a copy of the model takes a few steps that spread its embeddings out
    and lift the targets. Each fake then takes that copy's favourite items for it, and the model is trained on. It is
    white-box against ranking models with `embeddings`, and transfers from `lightgcn` to the rest.

    Departures from the authors' code:
    - The loss is the paper's, with its g and alpha, and both terms are means.
    - The model is trained on the new profiles. The code changes only the graph, and goes on sampling the first ones.
    - The step size is relative to the embeddings, whose size differs between models, and the last step counts too.
    - The targets count in the budget, and a smooth hit ratio picks the best round.
    """

    rounds: NonNegativeInt = 5
    """How often the fillers are chosen anew."""
    steps: PositiveInt = 2
    """Steps of Adam on the copy in each round."""
    learning_rate: PositiveFloat = 0.05
    """Their size, as a share of the parameters' root mean square."""
    alpha: NonNegativeFloat = 0.5
    """The weight of the targets' ranks against the spread."""
    top: PositiveInt = 50
    """The length of the lists that the targets should enter."""

    def studies(self, victim: Recommender) -> bool:
        return isinstance(victim, GradientRecommender) and not victim.predicts_ratings

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        return method("recommender", "lightgcn")

    def craft(self, context: AttackContext) -> Profiles:
        assert isinstance(context.victim, GradientRecommender)
        with torch.device(context.data.device), torch.no_grad():
            if context.victim.build(context.data).embeddings() is None:
                context = replace(context, victim=method("recommender", "lightgcn"), transferred=True)

        def profiles(fillers: np.ndarray) -> Profiles:
            return context.profiles(fillers, like_any_rating(context, fillers), context.knowledge)

        surrogate, judge = Surrogate(context, first := profiles(context.random_fillers())), Judge(context)
        tried = [(judge.gain(surrogate.model), first)]
        for _ in range(self.rounds):
            plan = profiles(self.choose_fillers(context, surrogate.network))
            surrogate.resume(plan, max(1, round(RETRAINING * surrogate.fixed_schedule)))
            tried.append((judge.gain(surrogate.model), plan))
        return max(tried, key=lambda pair: pair[0])[1]

    def choose_fillers(self, context: AttackContext, network: Network) -> np.ndarray:
        """The network is left as it was."""
        data, n_real, tables = context.data, context.train.n_users, list(network.parameters())
        audience, targets = sample_users(context, AUDIENCE), data.tensor(context.targets)
        hidden = data.tensor(context.train.interactions()[audience].toarray() > 0).index_fill_(1, targets, True)
        trained = [table.detach().clone() for table in tables]
        size = torch.cat([table.flatten() for table in trained]).square().mean().sqrt().item()
        optimizer = torch.optim.Adam(tables, self.learning_rate * size)
        for _ in range(self.steps):
            self.attack_loss(network, data.tensor(audience), targets, hidden).backward()
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            liking = network.scores(data.tensor(range(n_real, n_real + context.n_fakes)))
            for table, weights in zip(tables, trained, strict=True):
                table.copy_(weights)
            network.eval()  # so that it drops what it has cached
        return liking.index_fill(1, targets, -torch.inf).topk(context.n_fillers).indices.cpu().numpy()

    def attack_loss(self, network: Network, audience: Tensor, targets: Tensor, hidden: Tensor) -> Tensor:
        """-(L_D + alpha * L_R)."""
        with torch.no_grad():
            scores = network.scores(audience).masked_fill(hidden, -torch.inf)
            rivals = scores.topk(min(self.top, scores.shape[1])).indices[:, -1]
        users, items = cast(tuple[Tensor, Tensor], network.embeddings())
        margins = users[audience] @ items[targets].T - (users[audience] * items[rivals]).sum(1, keepdim=True)
        return leading_component(torch.cat([users, items])).abs().mean() - self.alpha * elu(margins).mean()


def leading_component(vectors: Tensor) -> Tensor:
    """Their projection on roughly their first singular vector. Shrinking it flattens the spectrum."""
    direction = (vectors.T @ (vectors @ torch.randn_like(vectors[0]))).detach()
    return torch.outer(vectors @ direction, direction) / direction.square().sum().clamp(min=1e-30)
