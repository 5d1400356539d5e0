"""What people call the metrics."""

ACRONYMS = {"hr": "HR", "rmse": "RMSE", "ndcg": "NDCG", "f1": "F1", "auc": "AUC"}


def metric_name(metric: str) -> str:
    family, at, cutoff = metric.replace("target_hr", "hr").partition("@")
    name = " ".join(ACRONYMS.get(word, word) for word in family.split("_") if word != "detection")
    return f"{name[:1].upper()}{name[1:]}{at}{cutoff}"
