"""How well suspicion scores tell fake users from real ones."""

from collections.abc import Sequence

import numpy as np

from robench.errors import MethodError

ACCUSED = 0.01  # of the real users


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive scores above a negative, with ties counting half."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives, "left") + np.searchsorted(ordered, positives, "right")
    return float(below.mean() / (2 * len(negatives)))


def caught(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The share of the positives above a bar that 1% of the negatives pass. Those on it are accused by lot."""
    allowed = ACCUSED * len(negatives)
    bar = np.sort(negatives)[-1 - int(allowed)]
    chance = (allowed - (negatives > bar).sum()) / (negatives == bar).sum()
    return float((positives > bar).mean() + chance * (positives == bar).mean())


def user_types(fraudsters: np.ndarray, injected: np.ndarray, reported: np.ndarray) -> dict[str, np.ndarray]:
    """Masks for the types I to IV of Lai et al."""
    return {
        "normal": ~fraudsters & ~injected,
        "native fraudster": fraudsters,
        "labelled fake": injected & reported,
        "unlabelled fake": injected & ~reported,
    }


def detection_metrics(suspicion: np.ndarray, types: dict[str, np.ndarray]) -> dict[str, float]:
    normal = types["normal"]
    if suspicion.shape != normal.shape or not np.isfinite(suspicion).all():
        raise MethodError(f"suspicion must be one finite number for each of the {len(normal)} users")
    return {
        f"{prefix}detection_{measure.__name__}": measure(suspicion[fakes], suspicion[normal])
        for measure in (auc, caught)
        for prefix, fakes in (("", ~normal), ("unlabelled_", types["unlabelled fake"]))
        if fakes.any() and normal.any()
    }


def anomaly_curves(history: Sequence[np.ndarray], types: dict[str, np.ndarray]) -> dict[str, list[float]]:
    """The mean score of each type of user after each epoch."""
    return {
        name: [round(float(scores[members].mean()), 3) for scores in history]
        for name, members in types.items()
        if members.any() and len(history)
    }
