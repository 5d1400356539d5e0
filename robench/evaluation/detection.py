"""How well suspicion scores tell fake users from real ones."""

from collections.abc import Sequence

import numpy as np

from robench.errors import MethodError


def auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The chance that a positive scores above a negative, with ties counting half."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives, "left") + np.searchsorted(ordered, positives, "right")
    return float(below.mean() / (2 * len(negatives)))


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
    positives = {"detection_auc": ~normal, "unlabelled_detection_auc": types["unlabelled fake"]}
    return {
        name: auc(suspicion[fakes], suspicion[normal])
        for name, fakes in positives.items()
        if fakes.any() and normal.any()
    }


def anomaly_curves(history: Sequence[np.ndarray], types: dict[str, np.ndarray]) -> dict[str, list[float]]:
    """The mean score of each type of user after each epoch."""
    return {
        name: [round(float(scores[members].mean()), 3) for scores in history]
        for name, members in types.items()
        if members.any() and len(history)
    }
