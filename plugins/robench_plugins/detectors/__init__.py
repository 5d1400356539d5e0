"""The built-in detectors."""

from robench import Entry, hookimpl


@hookimpl
def robench_detectors() -> list[Entry]:
    return [
        Entry("pca", f"{__name__}.pca:Pca", "Suspects the users who load least on the principal components"),
        Entry("fap", f"{__name__}.fap:Fap", "Spreads suspicion from labelled fakes over the rating graph"),
        Entry("bloc", f"{__name__}.bloc.model:Bloc", "Suspects the blocs of similar users that move an item"),
        Entry("degree-sad", f"{__name__}.degree_sad:DegreeSad", "Learns from labels how popular a fake's items are"),
        Entry("fraudar", f"{__name__}.fraudar.model:Fraudar", "Suspects the users in dense blocks of the rating graph"),
        Entry("behaviour", f"{__name__}.behaviour:Behaviour", "Suspects bursts of ratings, and extreme or odd ones"),
        Entry(
            "few-ratings", "robench.evaluation.baselines:FewRatings", "Suspects the least active: the baseline for AUC"
        ),
    ]
