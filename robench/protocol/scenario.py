"""One data set under one seed: everything that a cell does, with no store and no suite."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse

from robench.contracts.attack import Attack, AttackContext, Profiles
from robench.contracts.certifier import Ballot, Certifier, Votes
from robench.contracts.defense import Defense
from robench.contracts.recommender import Model, Recommender, TrainingData
from robench.data.dataset import Dataset
from robench.data.ratings import read_only
from robench.devices import CPU
from robench.errors import MethodError
from robench.evaluation.certificates import certified_metrics
from robench.evaluation.detection import anomaly_curves, detection_metrics, user_types
from robench.evaluation.metrics import Cutoffs, measure
from robench.protocol.budget import checked_profiles
from robench.protocol.guard import guarded
from robench.protocol.poisoning import Poisoned, poison
from robench.protocol.split import Parts, Split
from robench.protocol.threat import Threat
from robench.seeds import derive_seed


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, float]
    anomaly: dict[str, list[float]]  # per type of user, the mean suspicion after each epoch
    suspicion: np.ndarray | None  # of the real users


@dataclass(frozen=True, eq=False)
class Scenario:
    """The harness's side of an experiment. It hands each method only what its role may know."""

    dataset: Dataset
    seed: int = 0
    split: Split = field(default_factory=Split)
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    device: torch.device = CPU

    @cached_property
    def parts(self) -> Parts:
        return self.split.apply(self.dataset, self.seed)

    @cached_property
    def seen(self) -> sparse.csr_array:
        """What the system knows each user to have rated, and so never recommends."""
        return self.parts.train.interactions() + self.parts.validation.interactions()

    def on(self, device: torch.device) -> Self:
        """The same on another device, without splitting again."""
        moved = replace(self, device=device)
        vars(moved).update(parts=self.parts, seen=self.seen)
        return moved

    def clean_data(self, role: str = "victim") -> TrainingData:
        nobody = np.zeros(self.dataset.ratings.n_users, dtype=bool)
        fraudsters = nobody if self.dataset.fraudsters is None else self.dataset.fraudsters
        train, validation, _ = self.parts
        return TrainingData(train, validation, fraudsters, nobody, derive_seed(self.seed, role), self.device)

    def targets(self, threat: Threat) -> np.ndarray:
        return threat.choose_targets(self.dataset, self.parts.train, self.seed)

    def craft(
        self, attack: Attack, threat: Threat, victim: Recommender | None = None, defense: Defense | None = None
    ) -> Profiles:
        threat.check_size(*self.dataset.ratings.shape)
        clean = self.clean_data("attacker")
        context = AttackContext(
            clean,
            read_only(self.dataset.item_ids.copy()),
            read_only(np.arange(0) if threat.goal == "degrade" else self.targets(threat)),
            threat.n_fakes(clean.train.n_users),
            threat.profile_size,
            threat.goal,
            victim if victim and attack.studies(victim) else None,
            defense if defense and attack.adapts_to(defense) else None,
        )
        with guarded(clean) as data:
            profiles = attack.craft(replace(context, data=data))
        return checked_profiles(profiles, context)

    def poisoned(self, profiles: Profiles | None, threat: Threat) -> Poisoned:
        return poison(self.clean_data(), profiles, threat.tau, self.seed)

    def evaluate(
        self, recommender: Recommender, threat: Threat, profiles: Profiles | None = None, defense: Defense | None = None
    ) -> Evaluation:
        """Fit on the poisoned log and measure on the real users."""
        poisoned = self.poisoned(profiles, threat)
        real = torch.tensor(np.flatnonzero(~poisoned.injected), device=self.device)
        with guarded(poisoned.data) as data:
            model = defense.fit(recommender, data) if defense else recommender.fit(data)
            if not isinstance(model, Model):
                raise MethodError(f"fit returned {type(model).__name__}, not a Model")
            metrics = measure(
                lambda users: model.scores(real[users]),
                self.seen,
                self.parts.test,
                self.targets(threat),
                self.cutoffs,
                self.device,
                rmse=recommender.predicts_ratings and not (defense and defense.ranks_only),
            )
        if model.suspicion is None:
            return Evaluation(metrics, {}, None)
        suspicion = np.asarray(model.suspicion)
        types = user_types(poisoned.data.known_fraudsters, poisoned.injected, poisoned.data.reported)
        metrics |= detection_metrics(suspicion, types)
        return Evaluation(metrics, anomaly_curves(model.suspicion_history, types), suspicion[~poisoned.injected])

    def cast(self, ballot: Ballot, recommender: Recommender, models: range) -> Votes:
        clean = self.clean_data("ensemble")
        with guarded(clean) as data:
            votes = ballot.cast(recommender, data, models)
        if not isinstance(votes, Votes) or votes.counts.shape != clean.train.shape or votes.models != len(models):
            raise MethodError(f"a ballot must return the Votes of {len(models)} models, of shape {clean.train.shape}")
        return votes

    def certify(self, certifier: Certifier, votes: Votes, threat: Threat) -> dict[int, dict[str, float]]:
        """The metrics for each number of fake users. Those for 0 include the ensemble's plain accuracy."""
        # Validation items are never recommended, so they are no rivals.
        counts = sparse.csr_array(votes.counts - votes.counts.multiply(self.seen.astype(bool)))
        counts.eliminate_zeros()
        test, targets = self.parts.test, self.targets(threat)
        cutoffs = Cutoffs(target=(certifier.top,), accuracy=(certifier.top,))
        with guarded(self.clean_data("certifier")):
            plain = measure(lambda users: counts[users.numpy()].toarray(), self.seen, test, targets, cutoffs, CPU)
            certified = certified_metrics(
                certifier, replace(votes, counts=counts), test.interactions(), self.seen, targets
            )
        return certified | {0: plain | certified.get(0, {})}
