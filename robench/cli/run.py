"""``robench run``."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from robench.errors import InputError

Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Jobs = Annotated[int | None, typer.Option(help="Local workers. By default one per core.", show_default=False)]


def run(
    suite: Annotated[str, typer.Argument(help="A YAML file, or the name of a shipped suite.")],
    out: Annotated[Path | None, typer.Option(help="The folder for results.", show_default="results/NAME")] = None,
    store: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where finished work is kept. Suites can share it.", show_default="OUT/store"),
    ] = None,
    device: Device = "auto",
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Do only part I of N, counting from 1.")] = None,
    profiles: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the fake profiles here.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the matrix and what is already stored.")] = False,
) -> None:
    """Run a suite and print its leaderboard. Finished work is kept and reused."""
    part = _parse_shard(shard) if shard else None

    from robench.api import results_folder, write_results
    from robench.cli.preview import preview
    from robench.reports import render
    from robench.running.export import export_profiles
    from robench.running.run import Run
    from robench.suites.suite import load_suite

    loaded = load_suite(suite)
    folder = results_folder(loaded, out)
    job = Run(loaded, folder.path, device=device, jobs=jobs, scheduler=scheduler, store=store)
    if dry_run:
        print(preview(job), end="")
        return
    if part:
        job.compute_shard(*part)
        leaderboard, written = (
            "",
            f"Shard {shard} is done. When all are, run the suite without --shard for the results.",
        )
    else:
        write_results(results := job.compute(), folder)
        leaderboard = render([results], "terminal")
        written = f"Wrote results.csv, leaderboard.md and index.html to {os.path.relpath(folder.path)}"
    if profiles:
        written += f"\nWrote {export_profiles(job, profiles)} sets of fake profiles to {profiles}"
    print(leaderboard, end="")  # after every file, as a closed pipe ends the command
    print(written, file=sys.stderr)
    exit_on_failure(job.failures)


def exit_on_failure(reasons: set[str]) -> None:
    from robench.text import printable

    for reason in sorted(reasons):
        print(f"failed: {printable(reason)}", file=sys.stderr)
    if reasons:
        raise typer.Exit(1)


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/8, but it is '{text}'")
    return int(match[1]), int(match[2])
