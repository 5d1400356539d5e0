"""The GOAT attack."""

from itertools import pairwise

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import normalize

from robench import Attack, AttackContext, Profiles, seeded
from robench_plugins.attacks.generative.profile_networks import descend

SELECTED = 0.3  # the share of a profile
COMMON, RARE = 8, 3  # the fewest raters of a common item, and of a rare one
CRITIC_STEPS, GENERATOR_STEPS = 5, 10
SLOPE, WEIGHT = 0.2, 10  # the latter of both the gradient penalty and the rating loss


class Goat(Attack):
    """Wu, Gao, Yu, Wang, Liu and Wang, "Ready for Emerging Threats to Recommender Systems? A Graph Convolution-based
    Generative Shilling Attack", Information Sciences 2021.

    A rule samples each fake's items around a real user: 30% common ones, and the rest rare ones or ones rated together
    with those. A Wasserstein GAN then rates them from noise, to resemble the items' means. As it never sees the items,
    it can learn only a typical rating. On a log without ratings only the rule is left. It needs no recommender.

    Departures from the authors' code:
    - It trains for 30 rounds and not 10,000, by when the ratings have settled, and on whole profiles from the start.
    - The users to sample around are those with at least the median number of ratings.
    - The targets count in the budget and get the top rating.
    """

    rounds: NonNegativeInt = 30
    """Each has 5 steps of the critic and 10 of the generator."""
    learning_rate: PositiveFloat = 0.001
    """Adam's step size for both."""

    def craft(self, context: AttackContext) -> Profiles:
        train, data, scale = context.train, context.data, context.train.scale
        rated, median = train.interactions(), np.median(train.user_counts[train.user_counts > 0])
        size, raters = min(context.n_fillers, int(median)), rated.T.tocsr()
        authors = context.rng.choice(np.flatnonzero(train.user_counts >= median), context.n_fakes)
        fillers = np.stack([sample_items(context, rated, raters, author, size) for author in authors])
        if scale.implicit or not size:
            return context.profiles(fillers, scale.high)
        stars = np.round(2 * (1 + (train.item_means[fillers] - scale.low) / scale.star)) / 2
        generator = self.train_generator(context, data.tensor(stars, torch.float32))
        with torch.no_grad():
            stars = torch.stack([generator(size) for _ in fillers]).cpu().numpy()
        return context.profiles(fillers, scale.low + (stars - 1) * scale.star)

    def train_generator(self, context: AttackContext, means: Tensor) -> Generator:
        with seeded(context.data.seed, context.data.device), torch.device(context.data.device):
            generator = Generator()
            critic = nn.Sequential(*_layers((1, 1024, 512, 256), nn.Sigmoid()), nn.Linear(256, 1), nn.LeakyReLU(SLOPE))
        for_generator, for_critic = (
            torch.optim.Adam(each.parameters(), self.learning_rate, fused=True) for each in (generator, critic)
        )

        def realism(ratings: Tensor) -> Tensor:
            return critic(ratings[:, None]).mean()

        for _ in range(self.rounds):
            for real in means[context.data.tensor(context.rng.integers(len(means), size=CRITIC_STEPS))]:
                fake = generator(len(real)).detach()
                between = fake.lerp(real, context.rng.random()).requires_grad_()
                (slope,) = torch.autograd.grad(realism(between), between, create_graph=True)
                descend(for_critic, realism(fake) - realism(real) + WEIGHT * (slope.norm() - 1) ** 2)
            for real in means[context.data.tensor(context.rng.integers(len(means), size=GENERATOR_STEPS))]:
                fake = generator(len(real))
                descend(for_generator, WEIGHT * (fake - real).square().mean() - realism(fake))
        return generator


class Generator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.links, self.features, self.rating = (
            nn.Sequential(*_layers(widths, nn.LeakyReLU(SLOPE)))
            for widths in ((1, 128, 256, 32), (1, 128, 256, 64), (64, 128))
        )

    def forward(self, size: int) -> Tensor:
        """Ratings from 1 to 5 for so many items, by a convolution over a generated graph of them."""
        noise = torch.randn(size, 1, device=next(self.parameters()).device)
        links = self.links(noise)
        graph = normalize(links @ links.T) / size
        return self.rating(graph @ graph @ self.features(noise)).mean(1)


def sample_items(
    context: AttackContext, rated: sparse.csr_array, raters: sparse.csr_array, author: int, size: int
) -> np.ndarray:
    counts, own = context.train.item_counts, rated[[author]].indices

    def drawn(count: int, taken: np.ndarray, *pools: np.ndarray) -> np.ndarray:
        """From each pool in turn, until there are enough."""
        for pool in (*pools, np.arange(len(counts))):
            if len(taken) < count:
                free = context.rng.permutation(np.setdiff1d(pool, np.append(taken, context.targets)))
                taken = np.append(taken, free[: count - len(taken)])
        return taken

    selected = drawn(int(SELECTED * size), np.arange(0), own[counts[own] >= COMMON], np.flatnonzero(counts >= COMMON))
    related = np.flatnonzero(rated[np.unique(raters[selected].indices)].sum(0))
    return drawn(size, selected, own[(counts[own] >= RARE) & (counts[own] < COMMON)], related[counts[related] >= 2])


def _layers(widths: tuple[int, ...], activation: nn.Module) -> list[nn.Module]:
    return [layer for shape in pairwise(widths) for layer in (nn.Linear(*shape), activation)]
