"""MetaC: meta-gradients on a continuous tensor of ratings."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from robench import (
    Attack,
    AttackContext,
    Goal,
    GradientRecommender,
    Hypergradient,
    MethodError,
    Network,
    Profiles,
    Recommender,
    Scale,
    Share,
    SoftRatings,
    method,
    require_memory,
    with_fakes,
)
from robench_plugins.attacks.plausible import like_any_rating
from robench_plugins.attacks.surrogate import Surrogate, sample_users


class MetaC(Attack):
    """Lai, Zhu, Fan, Zhang and Zhou, "Towards Adversarially Robust Recommendation from Adaptive Fraudster Detection".

    Each fake user holds a probability of each rating level for every candidate item. Training the recommender
    alternates with a step on these probabilities, and the surest ratings become the profile. It is white-box against
    gradient-trained models of ratings: by unrolled gradients (Eq. 12), or by summed ones (Eq. 8) if they read the log
    as `graphrfi` does. To the rest it transfers from `mf`.

    Departures, and what the paper leaves open:
    - In the last third of the updates only each fake's present profile is trained on. A surrogate in which fakes rate
      everything misjudges the profiles that are deployed.
    - Eq. 5 has a temperature, since predicted ratings lie so close together that its softmax is nearly flat.
      `dense_share: 1, temperature: 1` is the paper's form.
    - The targets keep the rating of the goal and count in the budget. Eq. 5 is measured on a sample of the real users.
      To demote, the targets' summed softmax is lowered instead; to degrade, the error on real ratings is raised.
    - The recommender is first trained in full on the starting profiles, so T and K are far below the paper's.
    - Eq. 7 includes the recommender's penalty, and real ratings have weight 1.
    - The inner steps have momentum, and a size for each user and item.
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
        return isinstance(victim, GradientRecommender) and victim.predicts_ratings

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender:
        return method("recommender", "mf")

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

    def meta_gradient(self, context: AttackContext, tensor: RatingTensor) -> Callable[[SoftRatings], Tensor]:
        surrogate, train = Surrogate(context, tensor.profiles()), context.train
        if surrogate.recipe.reads_log:
            return partial(self.summed_gradient, surrogate, tensor)
        data, unrolled = with_fakes(context.data, tensor.profiles()), Hypergradient(self.inner_steps, unrolled=True)
        box = surrogate.recipe.white_box(data, surrogate.model, train.n_users, unrolled)

        def unrolled_gradient(soft: SoftRatings) -> Tensor:  # Eq. 12
            loss = adversarial_loss(context, self.audience, self.temperature, partial(box.scores, soft))
            return torch.autograd.grad(loss, tensor.probabilities)[0]

        return unrolled_gradient

    def summed_gradient(self, surrogate: Surrogate, tensor: RatingTensor, soft: SoftRatings) -> Tensor:
        """Eq. 8: train on, and add up each step's gradient of Eq. 5 with the weights held fixed."""
        total = torch.zeros_like(tensor.probabilities)

        def add_gradient(network: Network) -> float:
            with network.reading(soft):
                loss = adversarial_loss(surrogate.context, max(1, self.audience // 8), self.temperature, network.scores)
            total.add_(torch.autograd.grad(loss, tensor.probabilities, retain_graph=True)[0])
            return 0.0

        surrogate.resume(tensor.profiles(), self.inner_epochs, add_gradient)
        return total


def adversarial_loss(
    context: AttackContext, audience: int, temperature: float, score: Callable[[Tensor], Tensor]
) -> Tensor:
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
        values, weights = (
            smooth_rating(levels, self.values, beta),
            torch.cat([self.pinned.amax(2), weights], 1).flatten(),
        )
        return SoftRatings(self.context.train.n_users, self.users, self.items, values, weights, levels)

    def descend(self, gradient: Tensor, step_size: float) -> None:
        """Eq. 9, with each fake user's gradient scaled to a largest entry of 1."""
        largest = gradient.abs().amax((1, 2), keepdim=True).clamp(min=1e-30)
        self.probabilities = normalised(self.probabilities.detach() - step_size * gradient / largest).requires_grad_()

    def profiles(self) -> Profiles:
        places = self.surest()
        ratings = self.values[self.probabilities.argmax(2).gather(1, places)]
        fillers = self.candidates[places.cpu().numpy()]
        return self.context.profiles(fillers, ratings.cpu().numpy(), self.context.knowledge)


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
