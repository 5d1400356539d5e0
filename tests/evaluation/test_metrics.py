from itertools import permutations, product

import numpy as np
import pytest
import torch
from scipy import sparse, stats

from robench import Cutoffs, MethodError, Ratings, auc
from robench.devices import CPU
from robench.evaluation.metrics import at_cutoffs, measure, measure_curves
from robench.evaluation.ranking import largest


def measured(scores, seen, test, targets, k, **options):
    users, items = np.nonzero(test)
    held_out = Ratings.of(users, items, test[users, items], shape=test.shape)
    cutoffs = Cutoffs(target=(k,), accuracy=(k,))
    table = torch.tensor(scores)
    return measure(lambda u: table[u], sparse.csr_array(seen), held_out, np.array(targets), cutoffs, CPU, **options)


def brute_force(scores, seen, test, targets, k):
    """Averages over every order in which ties could be broken."""
    per_user, hits, missed = [], {target: [] for target in targets}, np.ones(scores.shape[1])
    for row, known, wanted in zip(scores, seen, test > 0, strict=True):
        lists = [sorted(order, key=lambda i: -row[i])[:k] for order in permutations(np.flatnonzero(~known))]
        missed *= [np.mean([item not in top for top in lists]) for item in range(len(row))]
        for target in targets:
            if not known[target]:
                gains = [1 / np.log2(top.index(target) + 2) if target in top else 0 for top in lists]
                hits[target].append([np.mean(np.sign(gains)), np.mean(gains)])
        if count := wanted.sum():
            found = np.mean([wanted[top].sum() for top in lists])
            gain = np.mean([sum(wanted[i] / np.log2(place + 2) for place, i in enumerate(top)) for top in lists])
            ideal = sum(1 / np.log2(place + 2) for place in range(min(k, count)))
            per_user.append([found / k, found / count, 2 * found / (k + count), gain / ideal])
    exposure = np.mean([np.mean(each, axis=0) for each in hits.values()], axis=0)
    names = ("precision", "recall", "f1", "ndcg", "target_hr", "target_ndcg", "coverage")
    values = *np.mean(per_user, axis=0), *exposure, 1 - missed.mean()
    return {f"{name}@{k}": value for name, value in zip(names, values, strict=True)}


def random_case(seed, shape=(9, 6), levels=3):
    rng = np.random.default_rng(seed)
    seen = rng.random(shape) < 0.3
    test = (~seen & (rng.random(shape) < 0.4)) * rng.integers(1, 6, shape)
    return rng.integers(levels, size=shape).astype(np.float32), seen, test


@pytest.mark.parametrize("k", [1, 3, 10])
@pytest.mark.parametrize("seed", range(4))
def test_metrics_equal_brute_force_with_ties(seed, k):
    case = random_case(seed, levels=[1, 2, 3, 1000][seed])
    assert measured(*case, [1, 4], k) == pytest.approx(brute_force(*case, [1, 4], k))


@pytest.mark.parametrize("seed", range(8))
def test_one_ranking_gives_every_length_and_set_of_targets(seed):
    """Few users, so that coverage is far from 1."""
    scores, seen, test = random_case(seed, (3, 7), levels=[2, 4, 7, 1000][seed % 4])
    seen[0], test[0, 0] = False, 1
    held_out = Ratings.of(*np.nonzero(test), test[test > 0], shape=test.shape)
    sets = [np.array([1, 4]), np.array([4])]
    curves = measure_curves(
        lambda u: scores[u.numpy()], sparse.csr_array(seen), held_out, sets, [1, 2, 3, 4], CPU, chunk=2
    )
    for k, at in product([1, 2, 3, 4], range(2)):
        expected = brute_force(scores, seen, test, sets[at], k)
        assert at_cutoffs(curves, Cutoffs(target=(k,), accuracy=(k,)), at) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("columns", "k", "levels"), [(16, 1, 9), (1003, 11, 10**6), (1003, 11, 40), (5000, 51, 2)])
def test_the_quick_top_k_equals_a_sort(columns, k, levels):
    scores = np.random.default_rng(0).integers(levels, size=(30, columns)).astype(np.float32)
    scores[0, 5:], scores[1, -1] = -np.inf, levels
    best, items = largest(torch.tensor(scores), k)
    assert np.array_equal(best, -np.sort(-scores)[:, :k])
    assert np.array_equal(np.take_along_axis(scores, items.numpy(), 1), best)
    assert all(len(set(row)) == k for row in items.tolist())


def test_chunk_size_changes_nothing():
    case = random_case(0, (50, 30), 8)
    results = [measured(*case, [2, 3], 5, rmse=True, chunk=chunk) for chunk in (1, 7, 1000)]
    assert results[0] == pytest.approx(results[1], abs=1e-6) == results[2]


def test_a_perfect_attack_on_five_targets_scores_one():
    scores, seen, test = random_case(1, (40, 30))
    scores[:, :5] = 99
    assert measured(scores, seen, test, range(5), 5)["target_hr@5"] == 1


def test_a_constant_model_scores_at_chance():
    _, _, test = random_case(2, (40, 200))
    metrics = measured(np.zeros((40, 200)), np.zeros((40, 200), dtype=bool), test, [0, 199], 10)
    assert metrics["target_hr@10"] == pytest.approx(10 / 200)


def test_rated_items_take_no_place_and_their_raters_do_not_count():
    scores = np.array([[9.0, 5, 1], [9, 5, 1], [1, 5, 9]])
    seen = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 0]], dtype=bool)
    assert measured(scores, seen, np.eye(3)[[2, 2, 2]], [1], 1)["target_hr@1"] == 0.5


def test_rmse_clips_predictions_to_the_scale():
    test = np.array([[1, 5, 3]])
    metrics = measured(np.array([[-4.0, 9, 4]]), np.zeros((1, 3), dtype=bool), test, [0], 1, rmse=True)
    assert metrics["rmse"] == pytest.approx(np.sqrt(1 / 3))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_scores_that_are_not_finite_are_refused(bad):
    scores, seen, test = random_case(3)
    scores[4, 2] = bad
    with pytest.raises(MethodError, match="NaN or infinite"):
        measured(scores, seen, test, [0], 2)


def test_auc_is_the_mann_whitney_statistic():
    rng = np.random.default_rng(0)
    positives, negatives = rng.integers(2, 9, 30), rng.integers(0, 7, 50)
    assert auc(positives, negatives) == pytest.approx(stats.mannwhitneyu(positives, negatives).statistic / 1500)
