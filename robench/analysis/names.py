"""What people call the metrics and the settings."""

from pathlib import PurePath
from typing import Any

from robench.analysis.sources import spelled

ACRONYMS = {"hr": "HR", "rmse": "RMSE", "ndcg": "NDCG", "f1": "F1", "auc": "AUC"}


def metric_name(metric: str) -> str:
    family, at, cutoff = metric.replace("target_hr", "hr").partition("@")
    name = " ".join(ACRONYMS.get(word, word) for word in family.split("_") if word != "detection")
    return f"{name[:1].upper()}{name[1:]}{at}{cutoff}"


def cost_name(metric: str) -> str:
    return f"{metric_name(metric)} {'added' if metric == 'rmse' else 'lost'}"


def in_words(setting: str, value: Any) -> str:
    """A setting of the data, the split, the threat or the price, as part of a title."""
    match setting, value:
        case "goal", _:
            return {"promote": "promotion", "demote": "demotion", "degrade": "attacks on accuracy"}[value]
        case "targets", int():
            return f"{value} target{'s' * (value != 1)}"
        case "targets", _:
            return f"target{'s' * (len(value) != 1)} {' '.join(value)}"
        case "target_sets", _:
            return f"{value} set{'s' * (value != 1)} of targets"
        case "band", str():
            return "any items" if value == "any" else f"{value} items"
        case "profile_size", _:
            return "fakes of ordinary length" if value == "mean" else f"{value} ratings a fake"
        case "tau", _:
            return f"{100 * value:g}% of the fakes labelled"
        case "timing", _:
            return "fakes in a burst" if value == "burst" else "fakes spread over time"
        case "by", _:
            return {"time": "split by time", "last": "last rating held out"}.get(value, f"{value} split")
        case "test", _:
            return f"{100 * value:g}% for testing"
        case "validation", _:
            return f"{100 * value:g}% for validation" if value else "no validation"
        case "per_user", _:
            return "split per user" if value else "split as a whole"
        case "test_file" | "validation_file", str():
            return f"{setting.removesuffix('_file')} set {PurePath(value).name}"
        case "core", _:
            return f"{value}-core" if value and value > 1 else "whole log"
        case "times", _:
            return "with times" if value else "without times"
        case "digest", _:
            return f"version {value[:8]}"
    return spelled({setting: value})
