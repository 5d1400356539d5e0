"""The built-in detectors."""

from robench import Entry, hookimpl


@hookimpl
def robench_detectors() -> list[Entry]:
    return [
        Entry("pca", f"{__name__}.pca:Pca", "Suspects the users who load least on the principal components"),
        Entry("fap", f"{__name__}.fap:Fap", "Spreads suspicion from labelled fakes over the rating graph"),
        Entry("bloc", f"{__name__}.bloc.model:Bloc", "Suspects the blocs of similar users that move an item"),
    ]
