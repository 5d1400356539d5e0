"""``robench leaderboard build`` and ``submit``."""

from pathlib import Path
from typing import Annotated

import typer

from robench.cli.run import Device, Jobs, exit_on_failure

Folder = Annotated[Path, typer.Argument(help="Holds records/*.jsonl, and gets site/.")]
Methods = Annotated[list[str] | None, typer.Option(metavar="NAME|FILE.py:Class", help="Can be repeated.")]


def build(folder: Folder = Path("leaderboard")) -> None:
    """Build the static site from stored records, and print the path of its index."""
    from robench.reports.site import build_site

    print(build_site(folder))


def submit(
    folder: Folder = Path("leaderboard"),
    recommender: Methods = None,
    defense: Methods = None,
    attack: Methods = None,
    dataset: Annotated[list[str] | None, typer.Option(metavar="NAME", show_default="lastfm and ml-100k")] = None,
    device: Device = "auto",
    jobs: Jobs = None,
) -> None:
    """Run your methods under the protocol of the main tables, add their records, and rebuild the site."""
    from robench.reports import render
    from robench.reports.site import build_site
    from robench.submission import submit as run_and_add

    given = {"recommender": recommender, "defense": defense, "attack": attack, "dataset": dataset}
    results = run_and_add(folder, {kind: names for kind, names in given.items() if names}, device, jobs)
    print(render([results], "terminal"), end="")
    exit_on_failure({record.reason for record in results.failed})
    print(f"\nAdded the suite {results.suite} to {build_site(folder)}")
