"""Trying profiles on the attacker's own copy of the whole system."""

import torch
from torch import Tensor

from robench import AttackContext, Model, Profiles, rows_per_chunk, with_fakes
from robench_plugins.attacks.surrogate import sample_users

AUDIENCE = 4096  # users whose lists are looked at
TOP, STEEPNESS = 10, 6
TAIL = 0.05  # the weight of places far down the list, which tell plans apart when none reaches the top


class Judge:
    """It asks the system for nothing but scores, so no defense can hide anything from it."""

    def __init__(self, context: AttackContext) -> None:
        assert context.system
        self.context, self.system, self.users = context, context.system, sample_users(context, AUDIENCE)
        train, validation = context.train, context.data.validation
        self.seen = (train.interactions() + validation.interactions())[self.users]
        self.liked = (validation if len(validation) else train).matrix()[self.users]

    def __call__(self, profiles: Profiles) -> float:
        """How far they take the system towards the goal. Only the order of these numbers means anything."""
        return self.gain(self.system.fit(with_fakes(self.context.data, profiles, self.context.tau)))

    def gain(self, model: Model) -> float:
        """The same for a model that is fitted already."""
        context = self.context
        size = rows_per_chunk(context.train.n_items, context.data.device)
        chunks = [slice(first, first + size) for first in range(0, len(self.users), size)]
        measure = self._harm if context.goal == "degrade" else self._exposure
        return sum(measure(self._scores(model, chunk), chunk) for chunk in chunks) / len(self.users)

    @torch.no_grad()
    def _scores(self, model: Model, chunk: slice) -> Tensor:
        data = self.context.data
        return torch.as_tensor(model.scores(data.tensor(self.users[chunk])), device=data.device).float()

    def _exposure(self, scores: Tensor, chunk: slice) -> float:
        seen, total = self.context.data.tensor((self.seen[chunk] > 0).toarray()), 0.0
        scores = scores.masked_fill(seen, -torch.inf)
        for target in self.context.targets.tolist():
            ahead, level = (scores > scores[:, target, None]).sum(1), (scores == scores[:, target, None]).sum(1)
            # Among its equals an item is as likely to take any place.
            within = torch.linspace(0, 1, 9, device=scores.device)[:, None] * (level - 1)
            total += float((_worth(ahead + within).mean(0) * ~seen[:, target]).sum())
        return total if self.context.goal == "promote" else -total

    def _harm(self, scores: Tensor, chunk: slice) -> float:
        """To the predictions of the held-out ratings, or to the places of their items."""
        liked, data = self.liked[chunk].tocoo(), self.context.data
        own = scores[data.tensor(liked.row, torch.int64), data.tensor(liked.col, torch.int64)]
        if self.system.predicts_ratings:
            return float((own - data.tensor(liked.data)).square().sum())
        unseen = scores.masked_fill(data.tensor((self.seen[chunk] > 0).toarray()), -torch.inf)
        best = unseen.topk(min(5 * TOP, scores.shape[1])).values[data.tensor(liked.row, torch.int64)]
        return -float(_worth((best >= own[:, None]).sum(1)).sum())


def _worth(ahead: Tensor) -> Tensor:
    """A smooth hit, given how many items are ahead."""
    return 1 / (1 + ((ahead + 0.5) / TOP) ** STEEPNESS) + TAIL / (1 + ahead / TOP)
