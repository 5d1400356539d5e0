"""From three kinds of evidence to campaigns: which accounts, which items, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from robench import registry
from robench.contracts.recommender import TrainingData
from robench.data.dataset import Dataset
from robench.data.ratings import Ratings
from robench.scan.bursts import BELOW, Burst, Bursts

MOST_OF = 0.7  # of a campaign's accounts, who rate one of its items
LITTLE_KNOWN = 0.1  # the most of the other accounts who rate such an item
# A bloc must stand out from the log's own accounts, and from those of the logs that the scan was set on.
LEAST_BLOC_SCORE, BLOC_QUANTILE, BLOC_FACTOR, FEWEST_IN_BLOC = 2.5, 0.85, 3, 5
LEAST_REPEATS, REPEAT_QUANTILE, REPEAT_FACTOR = 50, 0.95, 50


@dataclass(frozen=True, eq=False)
class Campaign:
    kind: Literal["burst", "bloc", "repeats"]
    score: float  # 1 is the threshold
    accounts: np.ndarray
    items: np.ndarray

    def rows(self, ratings: Ratings) -> np.ndarray:
        """Its accounts' ratings of its items."""
        rows = ratings.rows_of(self.accounts)
        return rows[np.isin(ratings.items[rows], self.items)]


@dataclass(frozen=True, eq=False)
class Scan:
    dataset: Dataset
    campaigns: list[Campaign]  # no account is in two
    account_scores: np.ndarray
    item_scores: np.ndarray

    @cached_property
    def flagged(self) -> np.ndarray:
        return self.account_scores >= 1


def scan(dataset: Dataset) -> Scan:
    ratings = dataset.ratings
    of_blocs, of_repeats = _bloc_scores(ratings), _repeat_scores(dataset)
    by_rating, campaigns = of_repeats, list[Campaign]()
    if has_times(ratings):
        bursts = Bursts(ratings, dataset.counts)
        by_rating, campaigns = np.maximum(by_rating, bursts.scores), _from_bursts(ratings, bursts.found)
    campaigns += _from_blocs(ratings, np.where(_members(campaigns, ratings), 0, of_blocs))
    campaigns += _from_repeats(ratings, np.where(_members(campaigns, ratings)[ratings.users], 0, of_repeats))
    accounts, items = of_blocs.clip(0, BELOW), np.zeros(ratings.n_items)
    np.maximum.at(accounts, ratings.users, by_rating.clip(0, BELOW))
    np.maximum.at(items, ratings.items, by_rating.clip(0, BELOW))
    for campaign in campaigns:
        accounts[campaign.accounts] = campaign.score
        np.maximum.at(items, campaign.items, campaign.score)
    return Scan(dataset, campaigns, accounts, items)


def has_times(ratings: Ratings) -> bool:
    return ratings.times is not None and bool(np.ptp(ratings.times))


def _from_bursts(ratings: Ratings, bursts: list[Burst]) -> list[Campaign]:
    """A weaker burst by the accounts of a stronger one is a further target of theirs, or else a shared filler."""
    campaigns, owners = list[Campaign](), np.full(ratings.n_users, -1)
    for burst in sorted(bursts, key=lambda burst: -burst.score):
        accounts = ratings.users[burst.rows]
        known, fresh = owners[accounts][owners[accounts] >= 0], accounts[owners[accounts] < 0]
        if len(known) < len(fresh):
            owners[fresh] = len(campaigns)
            campaigns.append(Campaign("burst", burst.score, fresh, np.array([burst.item])))
        elif 2 * np.bincount(known).max() >= len((host := campaigns[at := np.bincount(known).argmax()]).accounts):
            owners[fresh] = at
            campaigns[at] = replace(
                host, accounts=np.union1d(host.accounts, fresh), items=np.union1d(host.items, burst.item)
            )
    return [_without_bystanders(ratings, _with_shared_items(ratings, campaign)) for campaign in campaigns]


def _with_shared_items(ratings: Ratings, campaign: Campaign) -> Campaign:
    items, raters = np.unique(ratings.items[ratings.rows_of(campaign.accounts)], return_counts=True)
    shared = (raters >= MOST_OF * len(campaign.accounts)) & (
        ratings.item_counts[items] - raters <= LITTLE_KNOWN * ratings.n_users
    )
    return replace(campaign, items=np.union1d(campaign.items, items[shared]))


def _without_bystanders(ratings: Ratings, campaign: Campaign) -> Campaign:
    """Where most accounts rate all of the items, one that rates only half of them just happened to be there."""
    accounts, rated = np.unique(ratings.users[campaign.rows(ratings)], return_counts=True)
    in_step = (rated == len(campaign.items)).mean() >= MOST_OF
    return replace(campaign, accounts=accounts[2 * rated > len(campaign.items)] if in_step else accounts)


def _bloc_scores(ratings: Ratings) -> np.ndarray:
    suspicion = registry.method("detector", "bloc").suspicion(TrainingData.of(ratings))
    return suspicion / max(LEAST_BLOC_SCORE, BLOC_FACTOR * np.quantile(suspicion, BLOC_QUANTILE))


def _from_blocs(ratings: Ratings, scores: np.ndarray) -> Iterator[Campaign]:
    """The suspects, grouped by the item that they weigh most on. One who shares it with too few is left alone."""
    rows = ratings.rows_of(np.flatnonzero(scores >= 1))
    while len(rows):
        items, raters = np.unique(ratings.items[rows], return_counts=True)
        if raters.max() < FEWEST_IN_BLOC:
            return
        item = items[((raters >= FEWEST_IN_BLOC) * raters**2 / ratings.item_counts[items]).argmax()]
        accounts = ratings.users[rows[ratings.items[rows] == item]]
        yield _with_shared_items(ratings, Campaign("bloc", float(scores[accounts].mean()), accounts, np.array([item])))
        rows = rows[~np.isin(ratings.users[rows], accounts)]


def _repeat_scores(dataset: Dataset) -> np.ndarray:
    """By rating. A fan of a much-played item is no bot, so the account must also make most of the item's events."""
    if (counts := dataset.counts) is None:
        return np.zeros(len(dataset.ratings))
    items, bar = dataset.ratings.items, max(LEAST_REPEATS, REPEAT_FACTOR * np.quantile(counts, REPEAT_QUANTILE))
    return np.where(2 * counts >= np.bincount(items, counts)[items], counts / bar, (counts / bar).clip(0, BELOW))


def _from_repeats(ratings: Ratings, scores: np.ndarray) -> Iterator[Campaign]:
    for account in np.unique(ratings.users[scores >= 1]):
        rows = ratings.rows_of([account])
        yield Campaign(
            "repeats", float(scores[rows].max()), np.array([account]), ratings.items[rows[scores[rows] >= 1]]
        )


def _members(campaigns: list[Campaign], ratings: Ratings) -> np.ndarray:
    members = np.zeros(ratings.n_users, dtype=bool)
    for campaign in campaigns:
        members[campaign.accounts] = True
    return members
