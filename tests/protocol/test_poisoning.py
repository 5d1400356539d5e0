"""Real users are taken out of a log and handed back as an attack's profiles. Nothing may then give them away."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy import sparse

from robench import Profiles, Scenario, Split, Threat, TrainingData, auc, places_within, with_fakes
from robench.protocol.poisoning import poison
from support import method, real_dataset, synthetic

LOGS = ["synthetic", "ml-100k", "yelpchi", "filmtrust", "lastfm"]
DAY = 86_400


@cache
def handed_back(name, seed=0):
    clean = Scenario(synthetic(3000, 300) if name == "synthetic" else real_dataset(name), seed).clean_data()
    taken = np.random.default_rng(seed).random(clean.train.n_users) < 0.25
    own = clean.train.select(taken[clean.train.users])
    at = (taken.cumsum() - 1)[own.users], np.arange(len(own)) - own.indptr[own.users]
    items, values = np.full((taken.sum(), own.user_counts.max()), -1), np.zeros((taken.sum(), own.user_counts.max()))
    items[at], values[at] = own.items, own.values

    def rest(ratings):
        kept = ratings.without_users(taken)
        return replace(kept, users=((~taken).cumsum() - 1)[kept.users], n_users=(~taken).sum())

    nobody = np.zeros((~taken).sum(), dtype=bool)
    return poison(
        TrainingData(rest(clean.train), rest(clean.validation), nobody, nobody), Profiles(items, values), 0, seed
    )


def per_user(ratings, values):
    """NaN for a user without ratings."""
    with np.errstate(invalid="ignore"):
        return np.bincount(ratings.users, values, ratings.n_users) / ratings.user_counts


def separation(clues, injected):
    known = {name: np.isfinite(clue) for name, clue in clues.items()}
    return {name: auc(clue[injected & known[name]], clue[~injected & known[name]]) for name, clue in clues.items()}


def largest_share_with_another_user(users, values, n_users):
    """Of each user's overlaps, the largest is with themselves."""
    marks = sparse.csr_array(
        (np.ones(len(users)), (users, np.unique(values, return_inverse=True)[1])), (n_users, len(users))
    ).sign()
    shared = ((marks[first : first + 500] @ marks.T).toarray() for first in range(0, n_users, 500))
    return np.concatenate([np.partition(rows, -2)[:, -2] for rows in shared]) / marks.sum(1).clip(1)


def time_clues(data):
    train = data.train
    times = train.times[np.lexsort((train.times, train.users))]
    first, last = times[train.indptr[:-1]], times[train.indptr[1:] - 1]
    gaps = np.where(np.diff(train.users, prepend=-1) > 0, 0, np.diff(times, prepend=0))
    spacing = np.diff(np.sort(first), prepend=-np.inf, append=np.inf)
    released = np.full(train.n_items, np.inf)
    np.minimum.at(released, train.items, train.times)
    return {
        "times in another history": largest_share_with_another_user(train.users, times, train.n_users),
        "pauses in another history": largest_share_with_another_user(train.users, gaps, train.n_users),
        "start": first,
        "end": last,
        "span": last - first,
        "nearest other start": np.minimum(spacing[1:], spacing[:-1])[np.argsort(np.argsort(first))],
        "equal times": per_user(train, gaps == 0),
        "pauses": per_user(train, np.log1p(gaps)),
        "hour": per_user(train, np.cos(2 * np.pi * (times / DAY - 0.35))),
        "precision": per_user(train, times % 60 == 0),
        "an item's first rating": per_user(train, train.times == released[train.items]),
        "time of validation": per_user(data.validation, data.validation.times) - per_user(train, train.times),
    }


def validation_clues(data, name):
    recommender, held_out = method("recommender", name), data.validation
    scores = recommender.fit(data).scores(torch.arange(held_out.n_users)).detach().numpy().copy()
    errors = scores[held_out.users, held_out.items] - held_out.values
    scores[data.train.users, data.train.items] = -np.inf
    places = np.argsort(np.argsort(-scores))[held_out.users, held_out.items]
    clues = {"place": places, "log place": np.log1p(places), "hits": places < 20}
    clues |= {"error": errors**2, "rating": held_out.values} if recommender.predicts_ratings else {}
    return {clue: per_user(held_out, values) for clue, values in clues.items()} | {"count": held_out.user_counts}


def assert_at_chance(clues, injected):
    assert separation(clues, injected) == dict.fromkeys(clues, pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize("log", LOGS[:3])
def test_times_and_positions_give_no_fake_away(log):
    poisoned = handed_back(log)
    assert_at_chance(time_clues(poisoned.data) | {"position": np.arange(len(poisoned.injected))}, poisoned.injected)


@pytest.mark.parametrize("recommender", ["most-popular", "ease", "item-knn", "ials", "mf"])
@pytest.mark.parametrize("log", LOGS)
def test_validation_ratings_give_no_fake_away(log, recommender):
    poisoned = handed_back(log)
    assert_at_chance(validation_clues(poisoned.data, recommender), poisoned.injected)


@pytest.mark.parametrize("log", LOGS[:2])
def test_no_pair_occurs_twice_and_times_stay_within_the_log(log):
    data, injected = handed_back(log).data, handed_back(log).injected
    assert (np.diff(data.validation.pair_keys()) > 0).all()
    assert not np.isin(data.validation.pair_keys(), data.train.pair_keys()).any()
    times, fake = (
        np.append(data.train.times, data.validation.times),
        injected[np.append(data.train.users, data.validation.users)],
    )
    assert times[~fake].min() <= times[fake].min() <= times[fake].max() <= times[~fake].max()


def fakes_of(scenario, profiles, **threat):
    poisoned = scenario.poisoned(profiles, Threat(**threat))
    return [part.select(poisoned.injected[part.users]) for part in (poisoned.data.train, poisoned.data.validation)]


def random_profiles(scenario, **changes):
    return replace(scenario.craft(method("attack", "random"), Threat(fake_users=30)), **changes)


def sequences(ratings):
    rows = np.lexsort((*ratings.clocks[::-1], ratings.users))
    return sorted(ratings.items[rows].reshape(30, -1).tolist())


def listed(dataset, times):
    """The same log with an order, and with its times cut to years or dropped."""
    ratings = dataset.ratings
    order, years = places_within(ratings.users, ratings.times), ratings.times // (365 * DAY) * 365 * DAY
    return replace(dataset, ratings=replace(ratings, order=order, times=years if times else None))


@pytest.mark.parametrize("dataset", [synthetic(), listed(synthetic(), True), listed(synthetic(), False)])
def test_an_ordered_profile_keeps_its_order_and_its_validation_ratings_come_last_like_everyones(dataset):
    scenario = Scenario(dataset, split=Split(by="last"))
    profiles = random_profiles(scenario, ordered=True)
    train, validation = fakes_of(scenario, profiles)
    assert sequences(train) == sorted(profiles.items.tolist())
    assert 25 <= len(validation) == len(set(validation.users))  # a spammer has none to lend
    latest = train.clocks[-1].reshape(30, -1).max(1)[np.searchsorted(np.unique(train.users), validation.users)]
    assert (validation.clocks[-1] >= latest).all()


def test_a_burst_falls_within_a_week_and_an_attacks_own_times_are_kept():
    scenario = Scenario(synthetic())
    spread, burst = (fakes_of(scenario, random_profiles(scenario), timing=timing) for timing in ("spread", "burst"))
    assert np.ptp(np.append(burst[0].times, burst[1].times)) <= 7 * DAY < np.ptp(spread[0].times) / 20
    profiles = random_profiles(scenario)
    timed = replace(profiles, times=1.6e9 + 1000.0 * profiles.items)
    train, _ = fakes_of(scenario, timed, timing="burst")
    assert np.array_equal(train.times, 1.6e9 + 1000.0 * train.items)


def test_an_attackers_copy_holds_the_same_ratings_with_the_fakes_last():
    scenario = Scenario(synthetic())
    clean, profiles = scenario.clean_data("attacker"), random_profiles(scenario)
    copy = with_fakes(clean, profiles, tau=0.5)
    assert (copy.train.matrix()[:200] != clean.train.matrix()).nnz == 0
    assert np.array_equal(copy.train.items[len(clean.train) :].reshape(30, -1), np.sort(profiles.items))
    assert (copy.reported[200:].sum(), len(copy.validation)) == (15, len(clean.validation))
