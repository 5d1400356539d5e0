"""From a suite to the files in its folder."""

from pathlib import Path

from robench.errors import InputError
from robench.files import LEDGER, AnotherOwner, OutputFolder, free_folder
from robench.reports.runs import FILES, files_that_show, run_files
from robench.results import RECORDS_FILE, Results
from robench.running.run import Run
from robench.suites.suite import Suite, SuiteSource, load_suite


def run(
    suite: SuiteSource,
    out: str | Path | None = None,
    *,
    device: str = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    store: str | Path | None = None,
    progress: bool = True,
) -> Results:
    """Run a shipped suite's name, a YAML file or a mapping, and write its results to ``out``.

    ``out`` is ``results/NAME`` by default, and work that is stored there is reused. ``jobs`` is the number of local
    workers, by default one per core. ``scheduler`` is the address of a Dask cluster to use instead. ``store`` is
    another folder for the finished work, which several suites can share.
    """
    loaded = load_suite(suite)
    folder = results_folder(loaded, out)
    job = Run(loaded, folder.path, device=device, jobs=jobs, scheduler=scheduler, store=Path(store) if store else None)
    write_results(results := job.compute(progress=progress), folder)
    return results


def results_folder(suite: Suite, out: str | Path | None) -> OutputFolder:
    def opened(path: Path) -> OutputFolder:
        folder = OutputFolder(path, suite.identity(path))
        if not (path / LEDGER).exists():
            _adopt(folder, suite)
        folder.require_free([RECORDS_FILE, *FILES])
        return folder

    return free_folder(out, suite.heading.name, opened)


def write_results(results: Results, folder: OutputFolder) -> None:
    folder.write({RECORDS_FILE: results.to_bytes()})  # first, since the rest can be made from it
    folder.write(run_files(results, folder.path))


def _adopt(folder: OutputFolder, suite: Suite) -> None:
    """A run's folder may have come without its ledger. Its records say whose it is."""
    try:
        earlier = Results.load(folder.path / RECORDS_FILE)
    except InputError:
        return
    if (earlier.suite, earlier.command) != (suite.heading.name, suite.command):
        raise AnotherOwner(f"{folder.path} holds the results of `{earlier.command}`: write somewhere else")
    names = [RECORDS_FILE, *files_that_show(earlier, folder.path)]
    folder.claim({name: (folder.path / name).read_bytes() for name in names})
