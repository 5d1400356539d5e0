"""The Trial attack: a generator, a discriminator and an influence module."""

from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import layer_norm, leaky_relu, logsigmoid, pad, softplus

from robench import (
    Attack,
    AttackContext,
    ByName,
    Hypergradient,
    Profiles,
    Recommender,
    SoftRatings,
    System,
    edge_dot,
    name_of,
    require_memory,
    with_fakes,
)
from robench_plugins.attacks.generative.profile_networks import ProfileMlp, Rows, descend
from robench_plugins.attacks.generative.tastes import k_means, typical_fillers
from robench_plugins.attacks.plausible import like_item_ratings
from robench_plugins.attacks.surrogate import sample_users
from robench_plugins.stars import in_stars

TOP = 10
AUDIENCE_SCORES, SMALLEST_AUDIENCE = 2**23, 512  # in a larger log the gain is taken over a sample of the users


class Trial(Attack):
    """Wu, Lian, Ge, Zhu and Chen, "Triple Adversarial Learning for Influence based Poisoning Attack in Recommender
    Systems", KDD 2021.

    Noise profiles are drawn from clusters of real users. A generator rewrites their ratings to fool a discriminator
    and to score highly with a module that has learned each profile's influence on a surrogate. The most influential
    profiles of each cluster are injected.

    Departures from the authors' code:

    - Profiles keep to the budget, the targets get the end of the scale, and no filler is rounded away.
    - The surrogate has biases, without which it predicts worse than the item means on sparse data.
    - Influence uses the whole Hessian, by conjugate gradients. The code drops the terms between users and items.
    - An unrated item is missing, as it is to the victim, and not a rating of 0. The networks read each rating as its
      difference from the surrogate's prediction, in which influence is still linear.
    - Real and generated profiles get the same influence function, real ones are cut to the budget, and the
      discriminator minimises the usual cross-entropy.
    - The influence module learns from the noise's items under random ratings, and not from uniform fillers.
    - The networks are a quarter as wide and take fewer, larger steps.

    As in the paper, it only promotes: with the gain negated it demotes no better than the noise that it starts from.
    """

    needs_ratings: ClassVar[bool] = True

    surrogate: Annotated[Recommender, ByName("recommender", "mf")] = Field({}, validate_default=True)  # type: ignore[assignment]
    """The parameters of the `mf` on which influence is computed, or with `name` another model of ratings."""
    damping: PositiveFloat = 1.0
    """Added to the diagonal of the Hessian of the summed loss."""
    clusters: PositiveInt = 5
    """The number of groups of real users."""
    candidates: PositiveInt = 4000
    """The number of generated profiles to choose from, rounded up to a multiple of the fake users."""
    width: PositiveInt = 128
    """The widest layer of each network. The paper has 512."""
    pretraining: PositiveInt = 400
    """Steps for the influence module alone."""
    rounds: PositiveInt = 200
    """Rounds of the game. Influence counts in the last 40% of them."""
    learning_rate: PositiveFloat = 1e-3
    """The step size of all three networks."""
    influence_weight: NonNegativeFloat = 2000.0
    """The generator's reward for influence."""
    reconstruction_weight: NonNegativeFloat = 100.0
    """The generator's penalty for straying from the noise's ratings."""

    def craft(self, context: AttackContext) -> Profiles:
        if not context.n_fillers:
            return context.profiles(context.random_fillers(), 0.0)
        require_memory(80 * self.width * context.train.n_items, f"trial with width {self.width}", context.data.device)
        fillers, ratings, clusters = self.noise(context)
        with torch.device(context.data.device):
            game = Game(self, context, fillers, ratings)
        game.play()
        ratings, influence = game.generated()
        # Each cluster keeps its best candidates, one for each fake user that it was given.
        ranked = np.lexsort((-influence, clusters))
        place = np.arange(len(ranked)) - np.searchsorted(clusters, clusters)
        chosen = ranked[place < np.bincount(clusters)[clusters] * context.n_fakes // len(ranked)]
        return context.profiles(fillers[chosen], ratings[chosen], f"transferred from {name_of(type(self.surrogate))}")

    def noise(self, context: AttackContext) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The candidates' fillers, starting ratings and clusters. Clusters rise, with shares as among real users."""
        real, scale = context.train, context.train.scale
        members, centres = k_means(real.matrix(in_stars(real)), self.clusters, context.rng)
        of_fakes = np.sort(members)[((np.arange(context.n_fakes) + 0.5) * len(members) / context.n_fakes).astype(int)]
        clusters = of_fakes.repeat(-(-self.candidates // context.n_fakes))
        sizes = zip(*np.unique(clusters, return_counts=True), strict=True)
        fillers = np.vstack([typical_fillers(context, centres[cluster], size) for cluster, size in sizes])
        return fillers, scale.snap(like_item_ratings(context, fillers)), clusters

    def influence(self, context: AttackContext) -> tuple[Tensor, Tensor]:
        """Per item, the rating expected of a user who has rated only the targets, and the influence of exceeding it."""
        data, n_real, targets = context.data, context.train.n_users, context.data.tensor(context.targets)
        targets_only = with_fakes(data, context.profiles(np.empty((1, 0), dtype=int), 0.0))
        exact = Hypergradient(solver_steps=50, damping=self.damping)
        box = System(self.surrogate).white_box(targets_only, n_real, exact)
        # Beside the targets, every item at both ends of the scale, with no weight.
        scale, everything = context.train.scale, torch.arange(context.train.n_items, device=data.device)
        sizes = [len(targets), len(everything), len(everything)]
        items = torch.cat([targets, everything, everything])
        values, weights = (
            data.tensor(np.repeat(row, sizes), torch.float32)
            for row in ([scale.high, scale.high, scale.low], [1, 0, 0])
        )
        fakes = SoftRatings(n_real, torch.full_like(items, n_real), items, values, weights.requires_grad_())
        audience = sample_users(context, max(SMALLEST_AUDIENCE, AUDIENCE_SCORES // len(everything)))
        scores = box.scores(fakes, data.tensor(np.append(audience, n_real)))
        _, high, low = torch.autograd.grad(gain(context, audience, scores[:-1]), weights)[0].split(sizes)
        return scores[-1].detach(), high - low


def gain(context: AttackContext, audience: np.ndarray, scores: Tensor) -> Tensor:
    """The mean log sigmoid of the margins between the targets and each user's top 10."""
    rated, targets = context.train.interactions()[audience].toarray() > 0, context.data.tensor(context.targets)
    rated[:, context.targets] = False
    best, rivals = scores.detach().masked_fill(context.data.tensor(rated), -torch.inf).topk(min(TOP, scores.shape[1]))
    margins = (scores[:, targets, None] - scores.gather(1, rivals)[:, None]) / context.train.scale.star
    return (logsigmoid(margins) * best.isfinite()[:, None]).sum() / len(audience)


class Game:
    """The three players. A profile's values are its ratings minus the expected ones, as shares of the rating range."""

    def __init__(self, recipe: Trial, context: AttackContext, fillers: np.ndarray, ratings: np.ndarray) -> None:
        data, real = context.data, context.train
        self.recipe, self.scale, self.span = recipe, real.scale, 4 * real.scale.star
        self.expected, self.slopes = recipe.influence(context)
        self.levels = data.tensor(real.scale.levels, torch.float32)
        self.noise = self.encode(data.tensor(fillers), data.tensor(ratings))
        # The targets' ratings are fixed, so the game is about the other items.
        others = real.select(~np.isin(real.items, context.targets))
        positions = others.sample_per_user(context.n_fillers, context.rng)
        items, values = (data.tensor(np.append(column, 0)[positions]) for column in (others.items, others.values))
        self.real = self.encode(items.long(), values.float())
        self.real.values.mul_(data.tensor(positions >= 0))
        lowest, highest = self.true_influence(self.rerated(self.noise)).aminmax()
        self.slopes = self.slopes * 2 / (highest - lowest).clamp(min=1e-30)

        wide, narrow = recipe.width, max(recipe.width // 8, 1)
        self.generator = Generator(real.n_items, wide, narrow)
        self.estimator = ProfileMlp(real.n_items, (wide, wide, narrow, 1), _leaky)
        self.discriminator = ProfileMlp(real.n_items + 1, (wide, 4 * narrow, narrow, 1), _standardised_leaky)

    def encode(self, items: Tensor, ratings: Tensor) -> Rows:
        return Rows(items, (ratings - self.expected[items]) / self.span)

    def rerated(self, rows: Rows) -> Rows:
        """The same items under uniformly drawn ratings."""
        return self.encode(rows.items, self.levels[torch.randint_like(rows.items, len(self.levels))])

    def generate(self, noise: Rows) -> Rows:
        return self.encode(noise.items, self.scale.low + self.span * self.generator(noise))

    def true_influence(self, rows: Rows) -> Tensor:
        return (self.slopes[rows.items] * rows.values).sum(1)

    def estimated_influence(self, rows: Rows) -> Tensor:
        return self.estimator(rows)[:, 0]

    def realness(self, rows: Rows, influence: Tensor) -> Tensor:
        """The discriminator's logit for pairs of a profile and its influence, which it reads as one more item."""
        items = pad(rows.items, (0, 1), value=len(self.expected))
        return self.discriminator(Rows(items, torch.cat([rows.values, influence[:, None]], 1)))[:, 0]

    def discriminator_loss(self) -> Tensor:
        real = self.real.sample(32)
        with torch.no_grad():
            fake, estimate = self.generate(self.noise.sample(32)), self.estimated_influence(real)
        forged = softplus(self.realness(fake, self.true_influence(fake))) + softplus(self.realness(real, estimate))
        return (softplus(-self.realness(real, self.true_influence(real))) + forged / 2).mean()

    def generator_loss(self, noise: Rows, influence_weight: float) -> Tensor:
        fake = self.generate(noise)
        exposure = softplus(-self.realness(fake, self.true_influence(fake)))
        straying = self.recipe.reconstruction_weight * (fake.values - noise.values).square().sum(1)
        return (exposure + straying - influence_weight * self.estimated_influence(fake)).mean()

    def estimation_loss(self) -> Tensor:
        rows = self.rerated(self.noise.sample(128))
        return (self.estimated_influence(rows) - self.true_influence(rows)).square().sum() / 2

    def play(self) -> None:
        recipe = self.recipe
        # Adam without momentum is the paper's RMSProp, and has a fused kernel.
        for_discriminator, for_generator, for_estimator = (
            torch.optim.Adam(player.parameters(), recipe.learning_rate, betas, weight_decay=decay, fused=True)
            for player, betas, decay in (
                (self.discriminator, (0.0, 0.9), 0.0),
                (self.generator, (0.0, 0.9), 0.01),
                (self.estimator, (0.9, 0.999), 0.01),
            )
        )
        for _ in range(recipe.pretraining):
            descend(for_estimator, self.estimation_loss())
        for done in range(recipe.rounds):
            descend(for_discriminator, self.discriminator_loss())
            noise, influence_weight = self.noise.sample(64), recipe.influence_weight * (done + 1 > 0.6 * recipe.rounds)
            for _ in range(2):
                descend(for_generator, self.generator_loss(noise, influence_weight))
            real = self.real.sample(32)
            exposure = softplus(-self.realness(real, self.estimated_influence(real))).mean()
            descend(for_estimator, self.estimation_loss() + 0.1 * exposure)

    @torch.no_grad()
    def generated(self) -> tuple[np.ndarray, np.ndarray]:
        """Every candidate's ratings, on the scale, and its estimated influence."""
        ratings = self.scale.snap((self.scale.low + self.span * self.generator(self.noise)).cpu().numpy())
        snapped = self.encode(self.noise.items, self.levels.new_tensor(ratings))
        return ratings, self.estimated_influence(snapped).cpu().numpy()


class Generator(nn.Module):
    """From noise profiles to ratings between 0 and 1 for the same items. No other item's output is computed."""

    def __init__(self, n_items: int, wide: int, narrow: int) -> None:
        super().__init__()
        self.body = ProfileMlp(n_items, (wide, narrow, wide), _leaky)
        self.last = nn.Parameter(0.01 * torch.randn(n_items, wide))
        self.last_bias = nn.Parameter(torch.zeros(n_items))

    def forward(self, noise: Rows) -> Tensor:
        outputs = edge_dot(_leaky(self.body(noise)), self.last, noise.owners(), noise.items.flatten())
        return (torch.tanh(outputs.view_as(noise.items) + self.last_bias[noise.items]) + 1) / 2


def _leaky(hidden: Tensor) -> Tensor:
    return leaky_relu(hidden, 0.2)


def _standardised_leaky(hidden: Tensor) -> Tensor:
    return _leaky(layer_norm(hidden, hidden.shape))
