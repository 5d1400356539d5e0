"""One data set under one seed: everything that a cell does, with no store and no suite."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import torch
from scipy import sparse

from robench.contracts.attack import Attack, AttackContext, Known, Profiles
from robench.contracts.certifier import Ballot, BaseCertifier, Certificate, Certifier, SystemCertifier, Votes
from robench.contracts.defense import Defense
from robench.contracts.detector import Detector
from robench.contracts.recommender import Recommender, TrainingData
from robench.contracts.system import System
from robench.data.dataset import Dataset
from robench.data.ratings import read_only
from robench.devices import CPU
from robench.errors import MethodError, Skip
from robench.evaluation.certificates import Curve, ceilings, certified_price, floors, most_voted, top_lists
from robench.evaluation.detection import anomaly_curves, detection_metrics, user_types
from robench.evaluation.metrics import Curves, Cutoffs, at_cutoffs, measure, measure_curves
from robench.protocol.budget import checked_profiles
from robench.protocol.guard import guarded
from robench.protocol.poisoning import Poisoned, poison
from robench.protocol.price import Price
from robench.protocol.split import Parts, Split
from robench.protocol.threat import Threat
from robench.seeds import derive_seed

SLACK = 2e-6  # a price is found from rounded hit ratios, so its floor allows for that


@dataclass(frozen=True, eq=False)
class Evaluation:
    curves: Curves
    cutoffs: Cutoffs
    detection: dict[str, float] = field(default_factory=dict)
    anomaly: dict[str, list[float]] = field(default_factory=dict)  # by type of user, the mean suspicion in each epoch
    suspicion: np.ndarray | None = None  # of the real users

    @property
    def metrics(self) -> dict[str, float]:
        return (at_cutoffs(self.curves, self.cutoffs) if self.curves else {}) | self.detection


@dataclass(frozen=True, eq=False)
class Scenario:
    """The harness's side of an experiment. It hands each method only what its role may know."""

    dataset: Dataset
    seed: int = 0
    split: Split = field(default_factory=Split)
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    device: torch.device = CPU
    tuning: bool = False  # half of the validation ratings then take the place of the test ratings
    draw: int = 0  # above 0 the methods get other random numbers, on the same split and targets

    def __post_init__(self) -> None:
        object.__setattr__(self, "dataset", self.split.with_files(self.dataset))

    @cached_property
    def parts(self) -> Parts:
        return (self.split.for_tuning if self.tuning else self.split.apply)(self.dataset, self.seed)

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
        seed = derive_seed(self.seed, role, self.draw) if self.draw else derive_seed(self.seed, role)
        return TrainingData(train, validation, fraudsters, nobody, seed, self.device)

    def targets(self, threat: Threat, target_set: int = 0) -> np.ndarray:
        return threat.choose_targets(self.dataset, self.parts.train, self.seed, target_set)

    def craft(
        self,
        attack: Attack,
        threat: Threat,
        victim: Recommender | None = None,
        defense: Defense | None = None,
        target_set: int = 0,
    ) -> Profiles:
        return self.craft_knowing(attack, threat, attack.told_of(victim, defense, self.dataset.ratings), target_set)

    def craft_knowing(
        self, attack: Attack, threat: Threat, known: Known, target_set: int, shortcut: str = ""
    ) -> Profiles:
        clean = self.clean_data("attacker")
        threat.check_size(clean.train)
        context = AttackContext(
            clean,
            read_only(self.dataset.item_ids.copy()),
            read_only(np.arange(0) if threat.goal == "degrade" else self.targets(threat, target_set)),
            threat.n_fakes(clean.train.n_users),
            threat.n_ratings(clean.train),
            threat.goal,
            *known,
            shortcut=shortcut,
        )
        context = replace(context, tau=threat.tau) if known.defense else context
        with guarded(clean) as data:
            profiles = attack.craft(replace(context, data=data))
        return checked_profiles(profiles, context)

    def poisoned(self, profiles: Profiles | None, threat: Threat) -> Poisoned:
        return poison(self.clean_data(), profiles, threat.tau, self.seed, threat.timing)

    def evaluate(
        self,
        recommender: Recommender,
        threat: Threat,
        profiles: Profiles | None = None,
        defense: Defense | None = None,
        target_set: int = 0,
    ) -> Evaluation:
        """Fit on the poisoned log and measure on the real users."""
        targets = [self.targets(threat, target_set)]
        return self.measure(
            System(recommender, defense), self.poisoned(profiles, threat), targets, self.cutoffs.lengths
        )

    def measure(
        self, system: System, poisoned: Poisoned, target_sets: Sequence[np.ndarray], lengths: Sequence[int]
    ) -> Evaluation:
        """One fit, for several sets of targets and lengths of lists."""
        real = torch.tensor(np.flatnonzero(~poisoned.injected), device=self.device)
        with guarded(poisoned.data) as data:
            model = system.fit(data)
            curves = measure_curves(
                lambda users: model.scores(real[users]),
                self.seen,
                self.parts.test,
                target_sets,
                lengths,
                self.device,
                rmse=system.predicts_ratings,
            )
        if model.suspicion is None:
            return Evaluation(curves, self.cutoffs)
        return self._detected(poisoned, curves, model.suspicion, model.suspicion_history)

    def detect(self, detector: Detector, threat: Threat, profiles: Profiles | None = None) -> Evaluation:
        """Without an attack it sees the whole log. Spam is never held out, so a split would mark its authors."""
        poisoned = self.poisoned(profiles, threat)
        if profiles is None:
            whole = self.dataset.ratings
            poisoned = replace(
                poisoned, data=replace(poisoned.data, train=whole, validation=whole.select(np.arange(0)))
            )
        with guarded(poisoned.data) as data:
            suspicion = detector.suspicion(data)
        return self._detected(poisoned, {}, suspicion, ())

    def _detected(
        self, poisoned: Poisoned, curves: Curves, suspicion: np.ndarray, history: Sequence[np.ndarray]
    ) -> Evaluation:
        types = user_types(poisoned.data.known_fraudsters, poisoned.injected, poisoned.data.reported)
        detection = detection_metrics(suspicion := np.asarray(suspicion), types)
        return Evaluation(
            curves, self.cutoffs, detection, anomaly_curves(history, types), suspicion[~poisoned.injected]
        )

    def cast(self, ballot: Ballot, recommender: Recommender, models: range) -> Votes:
        clean = self.clean_data("ensemble")
        with guarded(clean) as data:
            votes = ballot.cast(recommender, data, models)
        if not isinstance(votes, Votes) or votes.counts.shape != clean.train.shape or votes.models != len(models):
            raise MethodError(f"a ballot must return the Votes of {len(models)} models, of shape {clean.train.shape}")
        return votes

    def certify(
        self, certifier: Certifier, votes: Votes, threat: Threat, target_set: int = 0, price: Price | None = None
    ) -> Curve:
        """The metrics for each number of fake users. Those for 0 include the plain accuracy and the certified price."""
        # Validation items are never recommended, so they are no rivals.
        counts = sparse.csr_array(votes.counts - votes.counts.multiply(self.seen.astype(bool)))
        counts.eliminate_zeros()
        targets, cutoffs = self.targets(threat, target_set), Cutoffs.of(certifier.top)
        with guarded(self.clean_data("certifier")):
            plain = measure(
                lambda users: counts[users.numpy()].toarray(), self.seen, self.parts.test, targets, cutoffs, CPU
            )
            lists = most_voted(counts, certifier.top).sign() if certifier.reference == "clean" else None
            certificate = certifier.certificate(replace(votes, counts=counts))
            return self._bounds(certifier, certificate, lists, plain, targets, threat, price)

    def certify_system(
        self,
        certifier: SystemCertifier,
        system: System,
        threat: Threat,
        target_set: int = 0,
        price: Price | None = None,
        plain: dict[str, float] | None = None,
    ) -> Curve:
        """The same for a system as it is served. ``plain`` saves a fit: the clean run's metrics for such lists."""
        if reason := certifier.why_not(system):
            raise Skip(reason)
        targets = self.targets(threat, target_set)
        if plain is None:
            fitted = self.measure(system, self.poisoned(None, threat), [targets], [certifier.top])
            plain = at_cutoffs(fitted.curves, Cutoffs.of(certifier.top))
        with guarded(self.clean_data()) as data:
            certificate, lists = certifier.certificate(system, data), None
            if certificate.kept and certifier.reference == "clean":
                lists = top_lists(system.fit(data), self.seen, certifier.top, self.device)
            return self._bounds(certifier, certificate, lists, plain, targets, threat, price)

    def _bounds(
        self,
        certifier: BaseCertifier,
        certificate: Certificate,
        lists: sparse.csr_array | None,
        plain: dict[str, float],
        targets: np.ndarray,
        threat: Threat,
        price: Price | None,
    ) -> Curve:
        top, fake_users, price = certifier.top, sorted(set(certifier.fake_users)), price or Price()
        curve: Curve = defaultdict(dict)
        if certificate.kept:
            curve |= floors(certificate, self.parts.test.interactions() if lists is None else lists, top, fake_users)
        ceilings_at = partial(ceilings, certificate, self.seen, targets)
        for e, ceiling in (known := ceilings_at(fake_users)).items():
            curve[e][f"certified_target_hr@{top}"] = ceiling
        if known and threat.goal == "promote":
            goal, most = plain[f"target_hr@{top}"] + price.reach - SLACK, price.most_fakes(self.seen.shape[0])
            curve[0][f"certified_price@{top}"] = float(certified_price(ceilings_at, known, goal, most))
        return dict(curve) | {0: plain | curve[0]}
