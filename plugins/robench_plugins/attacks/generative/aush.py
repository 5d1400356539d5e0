"""The AUSH attack."""

from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat
from torch.nn.functional import softplus

from robench import Attack, AttackContext, Goal, Profiles
from robench_plugins.attacks.generative.profile_networks import ProfileMlp, Rows, descend
from robench_plugins.attacks.heuristic.segment import segment_items
from robench_plugins.stars import in_stars


class Aush(Attack):
    """Lin, Chen, Li, Xiao, Li and Yang, "Attacking Recommender Systems with Augmented User Profiles", CIKM 2020.

    A profile is a template, which is a sample of one real user's ratings, plus the targets, plus generated ratings for
    a few selected items. The generator learns to fool a discriminator, to rate the selected items highly, and to
    reconstruct the real user's ratings of them, with half of the unrated ones counted as 0. It uses no recommender.

    The paper selects items by genre; here they are those of the segment attack. Training takes a fixed number of
    rounds and not of epochs, and each user gives one template.
    """

    goals: ClassVar[tuple[Goal, ...]] = ("promote", "demote")
    needs_ratings: ClassVar[bool] = True

    selected_share: Annotated[float, Field(gt=0, le=1)] = 0.3
    """The share of the fillers whose ratings are generated."""
    rounds: NonNegativeInt = 150
    """Steps for the discriminator and for the generator."""
    learning_rate: PositiveFloat = 0.01
    """The generator's step size. The discriminator's is a hundredth of it."""

    def craft(self, context: AttackContext) -> Profiles:
        if not context.n_fillers:
            return context.profiles(context.random_fillers(), 0.0)
        selected = segment_items(context, self.selected_share)
        real = real_profiles(context, selected)
        generator = self.trained_generator(context, real, len(selected))
        chosen = context.data.tensor(context.rng.choice(len(real.items), context.n_fakes))
        with torch.no_grad():
            fakes = completed(Rows(real.items[chosen], real.values[chosen]), generator, len(selected))
        items, stars, scale = fakes.items.cpu().numpy(), 5 * fakes.values.cpu().numpy(), context.train.scale
        return context.profiles(np.where(stars > 0, items, -1), scale.low + (stars - 1) * scale.star)

    def trained_generator(self, context: AttackContext, profiles: Rows, n_selected: int) -> ProfileMlp:
        with torch.device(context.data.device):
            generator = ProfileMlp(context.train.n_items, (133, 44, 14, n_selected), torch.sigmoid)
            discriminator = ProfileMlp(context.train.n_items, (150, 150, 150, 1), torch.sigmoid)
        for_generator = torch.optim.Adam(generator.parameters(), self.learning_rate, weight_decay=1e-4, fused=True)
        for_discriminator = torch.optim.Adam(discriminator.parameters(), self.learning_rate / 100, fused=True)
        for _ in range(self.rounds):
            real = profiles.sample(64)
            fake = completed(real, generator, n_selected)
            descend(for_discriminator, (softplus(-discriminator(real)) + softplus(discriminator(fake))).mean())

            real = profiles.sample(256)
            fake = completed(real, generator, n_selected)
            given, made = real.values[:, :n_selected], fake.values[:, :n_selected]
            counted = (given > 0) | (torch.rand_like(given) < 0.5)
            shilling = (5 * (made - 1)).square().mean()
            reconstruction = (5 * (made - given) * counted).square().sum(1).mean()
            descend(for_generator, softplus(-discriminator(fake)).mean() + shilling + reconstruction)
        return generator


def real_profiles(context: AttackContext, selected: np.ndarray) -> Rows:
    """The selected items and then a template, with ratings in fifths, for the users who can fill a template.

    If they are fewer than the fake users, the next most active users join them.
    """
    train, places = context.train, context.n_fillers - len(selected)
    others = train.select(~np.isin(train.items, np.append(selected, context.targets)))
    counts = others.user_counts
    users = np.flatnonzero(counts >= min(places, np.sort(counts)[-context.n_fakes :][0]))
    positions = others.sample_per_user(places, context.rng)[users]
    items = np.hstack([np.tile(selected, (len(users), 1)), np.append(others.items, 0)[positions]])
    given = train.matrix(in_stars(train))[:, selected][users].toarray()
    stars = np.hstack([given, np.append(in_stars(others), 0)[positions]])
    return Rows(context.data.tensor(items, torch.int64), context.data.tensor(stars / 5, torch.float32))


def completed(real: Rows, generator: ProfileMlp, n_selected: int) -> Rows:
    """The same profiles, with the selected items' ratings generated from the templates."""
    template = Rows(real.items[:, n_selected:], real.values[:, n_selected:])
    return Rows(real.items, torch.cat([generator(template).sigmoid(), template.values], 1))
