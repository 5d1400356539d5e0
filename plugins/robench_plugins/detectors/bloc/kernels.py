"""The compiled loops that find blocs. A *camp* is an item's raters above its mean (2i + 1) or the rest (2i)."""

import numpy as np

from robench import compiled

kernel = compiled()

# Honest audiences are not random either, and the evidence of it grows with the log. Past this only the shift counts.
CERTAIN = 20.0
MINORITY = 0.3  # a kind of user who writes more of the ratings than this is the public, not a bloc
GRADES, GRADES_PER_DEVIATION = 33, 3


@kernel
def score_of(evidence: float, force: float, members: float, mass: float) -> float:
    """Evidence times the shift of the item's shrunk mean. No bloc counts as more than half of the item's mass."""
    return min(evidence, CERTAIN) * force / max(mass - members, mass / 2)


@kernel
def surprise(members: float, size: float, usual_share: float, odds: float) -> float:
    """Minus the log of Chernoff's bound on the chance of so many members, at ``odds`` times their usual odds."""
    share = odds * usual_share / (1 + (odds - 1) * usual_share)
    if members <= size * share:
        return 0.0
    others = size - members
    evidence = members * np.log(members / (size * share))
    return evidence + others * np.log(others / (size * (1 - share))) if others else evidence


@kernel
def trait_blocs(
    camps: np.ndarray, trait: np.ndarray, pushes: np.ndarray, peers: np.ndarray, masses: np.ndarray, odds: float
) -> np.ndarray:
    """For each rating, the score of its camp's worst bloc "all raters beyond some grade of a trait", if it is in it.

    The trait is standardised, and both of its ends are tried. ``peers`` names the class that a camp is compared with.
    """
    grades = np.empty(len(camps), np.uint8)
    counts, forces = np.zeros((len(peers), GRADES)), np.zeros((len(peers), GRADES))
    usual = np.zeros((peers.max() + 1, GRADES))
    for rating, camp in enumerate(camps):
        grades[rating] = grade = int(min(max(GRADES_PER_DEVIATION * trait[rating] + GRADES / 2, 0), GRADES - 1))
        counts[camp, grade] += 1
        forces[camp, grade] += pushes[rating]
        usual[peers[camp], grade] += 1

    scores, totals = np.zeros((len(peers), GRADES)), usual.sum(1)
    for camp in range(len(peers)):
        size, opposed = counts[camp].sum(), camp ^ 1
        for first, step in ((0, 1), (GRADES - 1, -1)):
            members = dissenters = force = alike = best = 0.0
            cut = first
            for grade in range(first, first + step * GRADES, step):
                members += counts[camp, grade]
                dissenters += counts[opposed, grade]
                # The same kind of user in the other camp pushes back, so a mere audience moves nothing.
                force += forces[camp, grade] - forces[opposed, grade]
                alike += usual[peers[camp], grade]
                share = (alike - members + 1) / (totals[peers[camp]] - size + 2)
                if share > MINORITY:
                    break
                if counts[camp, grade] and force > 0:
                    evidence = surprise(members, size, share, odds)
                    score = score_of(evidence, force, members + dissenters, masses[camp // 2])
                    if score > best:
                        best, cut = score, grade
            for grade in range(first, cut + step, step):
                scores[camp, grade] += best
    return scores.ravel()[camps * GRADES + grades]


@kernel
def strongest(starts: np.ndarray, strengths: np.ndarray, count: int) -> np.ndarray:
    """A mask of each user's ``count`` strongest ratings."""
    chosen = np.ones(len(strengths), np.bool_)
    for user in range(len(starts) - 1):
        start, stop = starts[user], starts[user + 1]
        if stop - start > count:
            chosen[start + np.argpartition(-strengths[start:stop], count)[count:]] = False
    return chosen


@kernel
def lockstep_blocs(
    users: np.ndarray, camps: np.ndarray, pushes: np.ndarray, masses: np.ndarray, odds: float
) -> np.ndarray:
    """For each rating, the score of its worst bloc "all of this camp who are also in that one". Users must rise."""
    n_camps = 2 * len(masses)
    first, last = np.searchsorted(users, users, "left"), np.searchsorted(users, users, "right")
    # The chance that the author of a random rating of another item is in each camp.
    shares: np.ndarray = np.bincount(camps, (last - first - 1).astype(np.float64), n_camps) / (len(users) + 1)
    by_camp = np.argsort(camps, kind="mergesort")
    bounds = np.searchsorted(camps[by_camp], np.arange(n_camps + 1))

    scores = np.zeros(len(users))
    members: np.ndarray = np.zeros(n_camps)
    forces: np.ndarray = np.zeros(n_camps)
    for camp in range(n_camps):
        ratings = by_camp[bounds[camp] : bounds[camp + 1]]
        for rating in ratings:
            for other in camps[first[rating] : last[rating]]:
                members[other] += 1
                forces[other] += pushes[rating]
        for rating in ratings:
            for other in camps[first[rating] : last[rating]]:
                if members[other] > 1 and other != camp:
                    # One member is free: the pair is looked at only because somebody rated it.
                    evidence = surprise(members[other] - 1, len(ratings) - 1, shares[other], odds)
                    score = score_of(evidence, forces[other], members[other], masses[camp // 2])
                    scores[rating] = max(scores[rating], score)
        for rating in ratings:
            for other in camps[first[rating] : last[rating]]:
                members[other] = forces[other] = 0
    return scores
