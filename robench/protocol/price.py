"""The price of an attack: the fewest fake users that reach a goal, and the search for it."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from robench.contracts.method import Parameters
from robench.protocol.threat import as_share

BRACKET = 1.25  # the ratio of two budgets between which the price may be interpolated
NEAR = 2.0  # but only if both lifts are within this factor of the goal
MOST_GROWTH = 4.0  # of the budget, from one try to the next
USUAL_SLOPE = 1.3  # of the log of the lift against the log of the budget
OVERSHOOT = 1.1  # past a guess, so that the next try is likely to close the bracket


class Price(Parameters):
    reach: Annotated[float, Field(gt=0, le=1)] = 0.05
    """The goal: how far the targets' hit ratio must move from the system's own clean run."""
    most: Annotated[float, Field(gt=0)] = 0.3
    """The most fake users to try, as a share of the real ones. Above 1 it is their number."""
    top: Annotated[int, Field(ge=1, le=100_000)] = 10
    """The length of the lists."""

    @field_validator("reach", "most", mode="before")
    @classmethod
    def _percentages_are_shares(cls, share: Any) -> Any:
        if isinstance(share, str) and isinstance(value := as_share(share), float) and value > 1:
            raise ValueError("expected at most 100%")
        return as_share(share)

    @model_validator(mode="after")
    def _counts_are_whole(self) -> Self:
        if self.most > 1 and not self.most.is_integer():
            raise ValueError("`most` is a share of at most 1, or a whole number of fake users")
        return self

    def most_fakes(self, n_users: int) -> int:
        return int(self.most) if self.most > 1 else max(1, round(self.most * n_users))


@dataclass
class BudgetSearch:
    """It narrows a bracket between a budget that falls short and one that suffices, guessing on logarithmic axes."""

    reach: float
    most: int
    first: int
    lifts: dict[int, float] = field(default_factory=dict)  # by the budgets tried so far

    def next_budget(self) -> int | None:
        """None once the price is known."""
        if not self.lifts:
            return min(self.first, self.most)
        short, enough = self._bracket()
        if enough is None:
            if short == self.most:
                return None
            further = self._beyond(short, OVERSHOOT)
            return further if BRACKET * further < self.most else self.most
        if enough == short + 1 or (short and enough <= BRACKET * short and self._is_smooth(short, enough)):
            return None
        if not short:
            return self._beyond(enough, 1 / OVERSHOOT)
        guess = math.sqrt(short * enough)
        if self.lifts[short] > self.reach / 10 and self.lifts[enough] < 10 * self.reach:
            guess = self._between(short, enough)
            guess *= OVERSHOOT if guess / short < enough / guess else 1 / OVERSHOOT
            margin = (enough / short) ** 0.25  # a bad guess must still narrow the bracket
            guess = min(max(guess, short * min(margin, BRACKET)), enough / min(margin, BRACKET))
        return min(max(round(guess), short + 1), enough - 1)

    @property
    def price(self) -> int | None:
        """None if the most fake users do not suffice."""
        short, enough = self._bracket()
        if enough is None or enough == short + 1:
            return enough
        return min(max(math.ceil(self._between(short, enough) - 1e-9), short + 1), enough)

    def _bracket(self) -> tuple[int, int | None]:
        enough = min((budget for budget, lift in self.lifts.items() if lift >= self.reach), default=None)
        return max((budget for budget in self.lifts if enough is None or budget < enough), default=0), enough

    def _is_smooth(self, short: int, enough: int) -> bool:
        return self.lifts[short] >= self.reach / NEAR and self.lifts[enough] <= self.reach * NEAR

    def _beyond(self, budget: int, overshoot: float) -> int:
        growth = overshoot * (self.reach / max(self.lifts[budget], 1e-9)) ** (1 / USUAL_SLOPE)
        growth *= overshoot ** (len(self.lifts) - 1) ** 2  # the curve is flatter than was thought
        guess = budget * min(max(growth, 1 / MOST_GROWTH), MOST_GROWTH)
        return math.ceil(guess) if overshoot > 1 else max(1, math.floor(guess))

    def _between(self, short: int, enough: int) -> float:
        low, high = math.log(self.lifts[short]), math.log(self.lifts[enough])
        return short * (enough / short) ** ((math.log(self.reach) - low) / (high - low))
