"""``robench run``."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from robench.errors import InputError

Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Jobs = Annotated[int | None, typer.Option(help="Local workers. By default one per core or GPU.", show_default=False)]


def run(
    suite: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped suite.")],
    out: Annotated[Path | None, typer.Option(help="The folder for results.", show_default="results/NAME")] = None,
    device: Device = "auto",
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Do only part I of N, counting from 1.")] = None,
    profiles: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the fake profiles here.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the matrix and what is already stored.")] = False,
) -> None:
    """Run a suite and print its leaderboard. Finished work is kept and reused."""
    part = _parse_shard(shard) if shard else None

    from robench.reports import render
    from robench.running.run import Run

    job = Run(suite, out, device=device, jobs=jobs, scheduler=scheduler)
    if dry_run:
        from robench.running.preview import preview

        print(preview(job), end="")
        return
    if part:
        job.compute(job.shard(*part))
        print(f"Shard {shard} is done. When all are, run the suite without --shard for the results.", file=sys.stderr)
    else:
        print(render([job.finish()], "terminal"), end="")
        print(f"Wrote results.csv, leaderboard.md and index.html to {job.folder}", file=sys.stderr)
    if profiles:
        from robench.running.export import export_profiles

        print(f"Wrote {export_profiles(job, profiles)} sets of fake profiles to {profiles}", file=sys.stderr)
    exit_on_failure(job.failures)


def exit_on_failure(reasons: set[str]) -> None:
    from robench.reports.document import printable

    for reason in sorted(reasons):
        print(f"failed: {printable(reason)}", file=sys.stderr)
    if reasons:
        raise typer.Exit(1)


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/8, but it is '{text}'")
    return int(match[1]), int(match[2])
