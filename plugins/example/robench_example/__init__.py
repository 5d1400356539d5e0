"""Tells robench what this package offers. The methods themselves are imported when a suite uses them."""

from robench import Entry, hookimpl


@hookimpl
def robench_recommenders() -> list[Entry]:
    return [Entry("implicit-als", "robench_example.als:ImplicitAls", "ALS from the implicit library")]


@hookimpl
def robench_attacks() -> list[Entry]:
    return [Entry("bury-rivals", "robench_example.bury_rivals:BuryRivals", "Lowest ratings for the best-rated items")]


@hookimpl
def robench_defenses() -> list[Entry]:
    return [
        Entry("drop-outliers", "robench_example.drop_outliers:DropOutliers", "Deletes users far from the consensus")
    ]


@hookimpl
def robench_certifiers() -> list[Entry]:
    return [Entry("partition", "robench_example.partition:Partition", "Exact bounds from disjoint groups of users")]
