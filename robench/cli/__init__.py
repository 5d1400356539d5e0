"""The command line. Each command imports what it needs when it runs, so that the others start at once."""

import errno
import gc
import io
import sys
from typing import NoReturn

import typer

from robench.cli import audit, catalogue, certify, data, inspect, leaderboard, report, run, scan, verify
from robench.errors import InputError, MethodError
from robench.registry import catalogue as installed

app = typer.Typer(
    help="The benchmark for the robustness of recommender systems against fake users.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(report.report)
app.command()(inspect.inspect)
app.command()(certify.certify)
app.command()(scan.scan)
app.command()(audit.audit)
app.command("list")(catalogue.list_all)
app.command()(catalogue.describe)
app.command()(catalogue.schema)

data_commands = typer.Typer(help="Get data sets.", no_args_is_help=True)
data_commands.command()(data.fetch)
app.add_typer(data_commands, name="data")

leaderboard_commands = typer.Typer(help="Build and check a published leaderboard.", no_args_is_help=True)
leaderboard_commands.command()(leaderboard.build)
leaderboard_commands.command()(leaderboard.submit)
leaderboard_commands.command()(verify.verify)
app.add_typer(leaderboard_commands, name="leaderboard")


def main() -> None:
    # Importing torch makes a million objects that live to the end. Scanning them takes a quarter of a short run.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack the letters of an id
    for problem in installed().problems:
        print(f"warning: {problem}", file=sys.stderr)
    try:
        app(prog_name="robench")
    except (InputError, MethodError) as error:
        _fail(str(error), 2)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(f"{error.strerror}. Finished work is kept: make room, then run the same command to resume", 1)
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
