"""The built-in data sets."""

from robench import Entry, hookimpl


@hookimpl
def robench_datasets() -> list[Entry]:
    return [
        Entry(
            "synthetic",
            f"{__name__}.synthetic:Synthetic",
            "A seeded log of any size, with labelled fraudsters; needs no download",
        ),
    ]
