"""Which methods cannot work together."""

from collections.abc import Sequence
from typing import Any

from robench.contracts.attack import Attack
from robench.contracts.certifier import SystemCertifier
from robench.contracts.defense import Defense
from robench.contracts.system import System
from robench.data.dataset import Dataset
from robench.protocol.threat import Threat
from robench.suites.methods import Choice
from robench.training.trainer import GradientRecommender


def why_not(choices: Sequence[Choice[Any]], threat: Threat, dataset: Dataset) -> str:
    """Empty if they can. The recommender, if there is one, comes first, and the certifier last."""
    for choice in choices:
        method = choice.value
        if method.needs_ratings and dataset.ratings.scale.implicit:
            return f"{choice.label} needs ratings of more than one value, and this log has only interactions"
        if method.needs_order and not dataset.ratings.is_ordered:
            return f"{choice.label} needs times, or lists of items in order, and this log has neither"
        if isinstance(method, Attack) and threat.goal not in method.goals:
            return f"{choice.label} cannot pursue the goal '{threat.goal}'"
        if (
            isinstance(method, Defense)
            and method.needs_gradients
            and not isinstance(choices[0].value, GradientRecommender)
        ):
            return f"{choice.label} changes gradient training, which {choices[0].label} does not use"
        if isinstance(method, SystemCertifier):
            with choice.called():
                return method.why_not(System(*(each.value for each in choices[:-1])))
    return ""


def is_certifiable(recommender: Choice[Any], defense: Choice[Any], certifier: Choice[Any]) -> bool:
    with certifier.called():
        system = System(recommender.value, defense.value)
        return isinstance(certifier.value, SystemCertifier) and not certifier.value.why_not(system)
