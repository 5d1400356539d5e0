"""Testing a paper's claim that one cell has a higher figure than another."""

from statistics import fmean
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, PositiveFloat

from robench.analysis.sources import over_target_sets
from robench.analysis.statistics import estimate
from robench.errors import InputError
from robench.results import NONE, Record, Results


class Labels(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    recommender: str
    attack: str = NONE
    defense: str = NONE
    swept: dict[str, Any] = {}  # such as {"threat.tau": 0.9}

    def fit(self, record: Record) -> bool:
        labels = record.recommender, record.attack, record.defense
        return labels == (self.recommender, self.attack, self.defense) and self.swept.items() <= record.swept.items()


class Claim(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    topic: str
    published: str = ""  # the paper's own figures, and how sure they are
    suite: str
    metric: str
    higher: Labels
    lower: Labels
    power: float | None = None  # where the suite has several
    factor: PositiveFloat = 1  # how many times as high


class Finding(NamedTuple):
    higher: list[float]  # by seed
    lower: list[float]
    excess: list[float]  # of the first over the claimed multiple of the second

    @property
    def verdict(self) -> Literal["holds", "fails", "unclear"]:
        margin = estimate(self.excess).margin
        if margin is None or abs(fmean(self.excess)) <= margin:
            return "unclear"
        return "holds" if fmean(self.excess) > 0 else "fails"


def finding(claim: Claim, run: Results) -> Finding:
    """Paired by seed, and prices by target too."""
    higher, lower = (_by_seed(run, labels, claim.metric, claim.power) for labels in (claim.higher, claim.lower))
    if not (seeds := sorted(higher.keys() & lower.keys())):
        raise InputError(f"the suite '{run.suite}' has no {claim.metric} for the claim '{claim.topic}'")
    excess = [higher[seed] - claim.factor * lower[seed] for seed in seeds]
    return Finding([higher[seed] for seed in seeds], [lower[seed] for seed in seeds], excess)


def _by_seed(run: Results, labels: Labels, metric: str, power: float | None) -> dict[tuple[int, int], float]:
    records = [
        record
        for record in over_target_sets(run.records)
        if metric in record.metrics and labels.fit(record) and (record.attack == NONE or power in (None, record.power))
    ]
    if len(values := {(record.seed, record.target_set): record.metrics[metric] for record in records}) < len(records):
        raise InputError(f"the suite '{run.suite}' has several cells for a seed of {labels}: a claim needs one")
    return values
