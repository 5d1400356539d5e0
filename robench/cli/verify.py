"""``robench leaderboard verify``."""

from pathlib import Path
from typing import Annotated

import typer

from robench.cli.run import Device, Jobs
from robench.errors import InputError


def verify(
    folder: Annotated[Path, typer.Argument(help="The folder that holds records/.")] = Path("leaderboard"),
    sample: Annotated[int, typer.Option(min=1, help="How many cells to rerun.")] = 20,
    suite: Annotated[list[str] | None, typer.Option(help="Only this suite. Can be repeated.")] = None,
    max_seconds: Annotated[float, typer.Option(help="Leave out cells that took longer.")] = 60,
    tolerance: Annotated[float, typer.Option(min=0, help="The difference to allow, for rounding.")] = 0.002,
    exact: Annotated[
        bool, typer.Option("--exact", help="Allow no more than that on another processor or library either.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="Fixes the sample.")] = None,
    device: Device = "cpu",
    jobs: Jobs = None,
) -> None:
    """Rerun a sample of the published cells, and report those that no longer match."""
    from robench.results import CELL_COLUMNS, Results
    from robench.running import verify as rerun
    from robench.text import file_name, printable

    published = [Results.load(path) for path in sorted(folder.glob("records/*.jsonl"))]
    chosen = rerun.sample_records(
        [run for run in published if not suite or run.suite in suite], sample, max_seconds, seed
    )
    if not chosen:
        raise InputError(f"{folder / 'records'} has no cell to rerun with these options")
    verdicts, draws = [], 0 if exact else rerun.DRAWS
    for results, records in chosen:
        submitted = folder / "records" / f"{file_name(results.suite)}.yaml"
        for verdict in rerun.verify(
            results, records, tolerance, device, jobs, submitted if submitted.is_file() else None, draws
        ):
            cell = " ".join(f"{column}={getattr(verdict.record, column)}" for column in CELL_COLUMNS)
            swept = "".join(f" {key}={value}" for key, value in verdict.record.swept.items())
            finding = f"within chance: {verdict.problem}" if verdict.within_chance else verdict.problem or "ok"
            print(printable(f"{verdict.suite}: {cell}{swept}: {finding}"), flush=True)
            verdicts.append(verdict)
    same, near = sum(not each.problem for each in verdicts), sum(each.within_chance for each in verdicts)
    print(f"{same} of {len(verdicts)} cells reproduce" + (f", and {near} more within chance" if near else ""))
    if same + near < len(verdicts):
        raise typer.Exit(1)
