"""MetaC: meta-gradients on a continuous tensor of ratings."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from robench import Attack, AttackContext, Batch, Goal, MethodError, Profiles, Recommender, Share, require_memory
from robench_plugins.attacks.meta_gradients import SoftRatings, Unrolled, adversarial_loss, summed_gradient
from robench_plugins.attacks.plausible import like_any_rating
from robench_plugins.attacks.surrogate import Surrogate, knowledge
from robench_plugins.recommenders.graphrfi import GraphRfi
from robench_plugins.recommenders.mf import Factors, MatrixFactorization


class MetaC(Attack):
    """Lai, Zhu, Fan, Zhang and Zhou, "Towards Adversarially Robust Recommendation from Adaptive Fraudster Detection".

    Each fake user holds a probability of each rating level for every candidate item. Training the recommender
    alternates with a step on these probabilities, and the surest ratings become the profile. It is white-box against
    `mf` (unrolled gradients, Eq. 12) and `graphrfi` (summed ones, Eq. 8), and transfers from `mf` to the rest.

    Departures, and what the paper leaves open:
    - In the last third of the updates only each fake's present profile is trained on. A surrogate in which fakes rate
      everything misjudges the profiles that are deployed.
    - Eq. 5 has a temperature, since predicted ratings lie so close together that its softmax is nearly flat.
      `dense_share: 1, temperature: 1` is the paper's form.
    - The targets keep the rating of the goal and count in the budget. Eq. 5 is measured on a sample of the real users.
      To demote, the targets' summed softmax is lowered instead; to degrade, the error on real ratings is raised.
    - The recommender is first trained in full on the starting profiles, so T and K are far below the paper's.
    - Eq. 7 includes the recommender's penalty, and real ratings have weight 1. Each row has its own inner step size.
    - GraphRfi is trained on the present profiles. In Eq. 8, items hear each fake rating as its levels' expected
      embedding, with attention in proportion to its weight.
    - At the start, a level drawn from the normal distribution of all ratings is the likeliest, and the others have
      random probabilities. So the starting profiles are those of the random attack.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote", "degrade")
    needs_ratings: ClassVar[bool] = True

    steps: NonNegativeInt = 18
    """T: updates of the probabilities. With 0 the starting profiles are returned."""
    inner_steps: PositiveInt = 5
    """K on `mf`: the unrolled training steps before each update."""
    inner_epochs: PositiveInt = 1
    """The same on `graphrfi`, in epochs."""
    step_size: Annotated[float, Field(gt=0, le=1)] = 0.35
    """Eta 2: the largest change of a fake user's probabilities in one update."""
    beta: PositiveFloat = 10.0
    """The sharpness of the softmax that stands in for the arg max (Eq. 13)."""
    temperature: PositiveFloat = 0.3
    """The stars by which scores are divided in Eq. 5. Below 1, the loss dwells on the targets' nearest rivals."""
    dense_share: Share = 2 / 3
    """The share of the updates in which fakes rate every candidate. In the rest, only their present profiles count."""
    candidates: PositiveInt = 500
    """The most fillers to choose from. In a larger catalogue, those that share most raters with the targets."""
    audience: PositiveInt = 512
    """The real users sampled for each update. On `graphrfi`, each training step samples an eighth as many."""

    def studies(self, victim: Recommender) -> bool:
        return isinstance(victim, MatrixFactorization | GraphRfi)

    def craft(self, context: AttackContext) -> Profiles:
        candidates = candidate_items(context, max(self.candidates, context.n_fillers))
        require_memory(2000 * context.n_fakes * len(candidates), "MetaC's rating tensor", context.data.device)
        tensor = RatingTensor(context, candidates)
        if not context.n_fillers or not self.steps:
            return tensor.profiles()
        meta_gradient = self.meta_gradient(context, tensor)
        for step in range(self.steps):  # Algorithm 1
            gradient = meta_gradient(tensor.soft(self.beta, dense=step < self.dense_share * self.steps))
            tensor.descend(gradient, self.step_size)
        if not tensor.probabilities.isfinite().all():
            raise MethodError("the meta-gradient diverged: try fewer inner_steps")
        return tensor.profiles()

    def meta_gradient(self, context: AttackContext, tensor: "RatingTensor") -> Callable[[SoftRatings], Tensor]:
        recipe = context.victim if isinstance(context.victim, MatrixFactorization | GraphRfi) else MatrixFactorization()
        surrogate = Surrogate(recipe, context, tensor.profiles())
        if not isinstance(surrogate.network, Factors):
            loss = partial(adversarial_loss, context, max(1, self.audience // 8), self.temperature)
            return lambda soft: summed_gradient(
                surrogate, tensor.profiles(), soft, tensor.probabilities, self.inner_epochs, loss
            )
        unrolled = Unrolled(surrogate.network, len(context.train))

        def unrolled_gradient(soft: SoftRatings) -> Tensor:
            loss = adversarial_loss(context, self.audience, self.temperature, unrolled.trained(soft, self.inner_steps))
            return torch.autograd.grad(loss, tensor.probabilities)[0]

        return unrolled_gradient


class RatingTensor:
    """R of shape (fake users, candidates, levels). The targets are not in it: they keep the rating of the goal."""

    def __init__(self, context: AttackContext, candidates: np.ndarray) -> None:
        data, scale = context.data, context.train.scale
        self.context, self.candidates = context, candidates
        self.values = data.tensor(scale.levels, torch.float32)
        drawn = scale.level_of(like_any_rating(context, np.tile(candidates, (context.n_fakes, 1))))
        start = context.rng.random((*drawn.shape, len(scale.levels)))
        np.put_along_axis(start, drawn[..., None], 1, axis=2)
        self.probabilities = normalised(data.tensor(start, torch.float32)).requires_grad_()
        items = data.tensor(np.append(context.targets, candidates), torch.int64)
        self.users = data.tensor(context.train.n_users + np.arange(context.n_fakes)).repeat_interleave(len(items))
        self.items = items.repeat(context.n_fakes)
        self.pinned = (self.values == context.target_rating).float().expand(context.n_fakes, len(context.targets), -1)

    def surest(self) -> Tensor:
        """Per fake user, the places of the candidates that fill the budget."""
        return self.probabilities.amax(2).topk(self.context.n_fillers).indices

    def soft(self, beta: float, dense: bool) -> SoftRatings:
        weights = self.probabilities.amax(2)
        if not dense:  # Straight through: unchosen edges weigh nothing, yet learn what they would be worth.
            weights = torch.zeros_like(weights).scatter(1, self.surest(), 1.0) + weights - weights.detach()
        levels = torch.cat([self.pinned, self.probabilities], 1).flatten(0, 1)
        edges = Batch(self.users, self.items, smooth_rating(levels, self.values, beta))
        return SoftRatings(edges, levels, torch.cat([self.pinned.amax(2), weights], 1).flatten())

    def descend(self, gradient: Tensor, step_size: float) -> None:
        """Eq. 9, with each fake user's gradient scaled to a largest entry of 1."""
        largest = gradient.abs().amax((1, 2), keepdim=True).clamp(min=1e-30)
        self.probabilities = normalised(self.probabilities.detach() - step_size * gradient / largest).requires_grad_()

    def profiles(self) -> Profiles:
        places = self.surest()
        ratings = self.values[self.probabilities.argmax(2).gather(1, places)]
        fillers = self.candidates[places.cpu().numpy()]
        return self.context.profiles(fillers, ratings.cpu().numpy(), knowledge(self.context, "mf"))


def smooth_rating(probabilities: Tensor, values: Tensor, beta: float) -> Tensor:
    """Eq. 13."""
    return (beta * probabilities).softmax(-1) @ values


def normalised(probabilities: Tensor) -> Tensor:
    """The two scalings of Algorithm 1, as one. Equal entries become uniform."""
    shifted = probabilities - probabilities.amin(-1, keepdim=True)
    totals = shifted.sum(-1, keepdim=True)
    return torch.where(totals < 1e-12, 1 / probabilities.shape[-1], shifted / totals)


def candidate_items(context: AttackContext, limit: int) -> np.ndarray:
    """Items two hops from the targets come first, by their shared raters, and then the most rated."""
    train = context.train
    target_raters = np.bincount(train.users[np.isin(train.items, context.targets)], minlength=train.n_users) > 0
    shared = np.bincount(train.items[target_raters[train.users]], minlength=train.n_items)
    ranked = np.lexsort((-train.item_counts, -shared))
    return context.rng.permutation(ranked[~np.isin(ranked, context.targets)][:limit])
