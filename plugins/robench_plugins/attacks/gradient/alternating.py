"""Poisoning a sequential recommender."""

from typing import ClassVar

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from robench import (
    Attack,
    AttackContext,
    GradientRecommender,
    Profiles,
    Recommender,
    Scale,
    SequenceNetwork,
    Skip,
    method,
    rows_per_chunk,
    train,
)


class Alternating(Attack):
    """Yue, He, Zeng and McAuley, "Black-Box Attacks on Sequential Recommenders via Data-Free Model Extraction",
    RecSys 2021.

    Fillers and targets take turns. Each filler is an item that would least lead to the target after it, so that the
    retrained model learns that anything does. It is white-box against a model that reads sequences, and transfers from
    `sasrec` to the rest.

    Departures:
    - A user rates an item once, so each target comes once in a profile, and the profile ends there. The paper repeats
      them until the model's window is full. A profile starts with a filler, since a first item is never predicted.
    - The surrogate is trained on the log, and not distilled from the victim's answers.
    """

    needs_order: ClassVar[bool] = True

    guided: bool = True
    """False draws the fillers uniformly and needs no model. That is the paper's baseline, RandAlter."""
    candidates: PositiveInt = 10
    """A filler is drawn from so many of the least similar items."""

    def studies(self, victim: Recommender) -> bool:
        return self.guided and isinstance(victim, GradientRecommender) and victim.needs_order

    def stand_in(self, victim: Recommender | None, shape: tuple[int, int], scale: Scale) -> Recommender | None:
        return method("recommender", "sasrec") if self.guided else None

    def craft(self, context: AttackContext) -> Profiles:
        n_targets = min(len(context.targets), max(1, context.profile_size // 2))
        targets = context.rng.permuted(np.tile(context.targets, (context.n_fakes, 1)), axis=1)[:, :n_targets]
        fillers = context.random_fillers(min(n_targets, context.profile_size - n_targets, len(_others(context))))
        items = np.insert(targets, range(fillers.shape[1]), fillers, axis=1)
        if self.guided:
            assert isinstance(context.victim, GradientRecommender)
            if not isinstance(network := train(context.victim, context.data).network, SequenceNetwork):
                raise Skip("the victim's network is not a SequenceNetwork")
            for chunk in np.array_split(
                items, -(-len(items) // rows_per_chunk(len(context.item_ids), context.data.device))
            ):
                for place in range(0, 2 * fillers.shape[1], 2):
                    chunk[:, place] = self.choose_fillers(context, network, context.data.tensor(chunk), place)
        note = context.knowledge if self.guided else ""
        return Profiles(items, np.full(items.shape, context.target_rating), note, ordered=True)

    def choose_fillers(self, context: AttackContext, network: SequenceNetwork, items: Tensor, place: int) -> np.ndarray:
        """To replace the random items at this place."""
        table = network.item_vectors.detach()
        vectors = table[items[:, : place + 1]].requires_grad_()
        (gradient,) = torch.autograd.grad(cross_entropy(network.next_scores(vectors), items[:, place + 1]), vectors)
        leading_there = vectors.detach()[:, -1] - gradient[:, -1].sign()
        likeness = (normalize(leading_there) @ normalize(table).T).scatter_(1, items[:, :place], torch.inf)
        likeness.index_fill_(1, context.data.tensor(context.targets), torch.inf)
        count = min(self.candidates, len(_others(context)) - place // 2)
        least_like = likeness.topk(count, largest=False).indices.cpu().numpy()
        return least_like[np.arange(len(items)), context.rng.integers(count, size=len(items))]


def _others(context: AttackContext) -> np.ndarray:
    return np.setdiff1d(np.arange(context.train.n_items), context.targets)
