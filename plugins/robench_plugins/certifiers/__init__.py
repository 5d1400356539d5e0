"""The built-in certifiers."""

from robench import Entry, hookimpl


@hookimpl
def robench_certifiers() -> list[Entry]:
    return [
        Entry(
            "neighbours",
            f"{__name__}.neighbours:NeighboursCertifier",
            "Certifies user-knn, and any recommender under shortlist, with no chance of error",
        ),
        Entry("pore", f"{__name__}.pore:Pore", "Certifies a voting ensemble's top-N lists jointly"),
        Entry(
            "bagging",
            f"{__name__}.bagging:Bagging",
            "Certifies each item of a voting ensemble alone, as for a classifier",
        ),
    ]
