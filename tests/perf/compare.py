"""Fail if the working tree is slower than a commit: python tests/perf/compare.py COMMIT [-k EXPRESSION]

Both run the working tree's benchmarks, in turn, on this machine. Noise only ever adds time, so each side counts with
its fastest run, and a benchmark fails only if it is still slower after every further round.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = {"robench": "robench", "robench_plugins": "plugins/robench_plugins", "robench_suites": "suites"}
BENCHMARKS = ["tests/perf/test_methods.py", "tests/perf/test_harness.py"]
SHORTEST_SECONDS = 0.002  # a smaller difference is the clock's


def importable(tree, folder):
    folder.mkdir()
    for package, source in PACKAGES.items():
        (folder / package).symlink_to(tree / source)
    return folder


def checked_out(commit, folder):
    archive = folder.with_suffix(".tar")
    if subprocess.run(["git", "archive", f"--output={archive}", "--end-of-options", commit], cwd=ROOT).returncode:
        sys.exit(2)
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder


def measure(code, selection, *, must_pass):
    """Seconds by benchmark, with robench imported from ``code``. An old commit may lack what some of them need."""
    report = code / "times.json"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", "--benchmark-enable", f"--benchmark-json={report}", *selection]
    environment = os.environ | {"PYTHONPATH": str(code), "PYTHONSAFEPATH": "1"}
    ran = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if (must_pass and ran.returncode) or not (report.exists() and report.stat().st_size):
        sys.exit(f"the benchmarks did not run:\n{ran.stdout[-3000:]}{ran.stderr[-3000:]}")
    return {entry["fullname"]: entry["stats"]["min"] for entry in json.loads(report.read_text())["benchmarks"]}


def compare(measure_old, measure_new, selection, tolerance, rounds):
    """The best times of both sides, and the benchmarks that stayed slower."""
    old, new = {}, {}
    for _ in range(rounds):
        for best, measure_side in ((old, measure_old), (new, measure_new)):
            for name, seconds in measure_side(selection).items():
                best[name] = min(seconds, best.get(name, seconds))
        selection = [name for name in old if new[name] - old[name] > max(tolerance * old[name], SHORTEST_SECONDS)]
        if not selection:
            break
    return old, new, selection


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("-k", default="", help="only the benchmarks that match, as in pytest")
    parser.add_argument("--tolerance", type=float, default=0.15, help="the slowdown that counts as noise")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        before = importable(checked_out(arguments.commit, scratch / "commit"), scratch / "old")
        after = importable(ROOT, scratch / "new")
        old, new, slower = compare(
            lambda selection: measure(before, selection, must_pass=False),
            lambda selection: measure(after, selection, must_pass=True),
            [*BENCHMARKS, "-k", arguments.k],
            arguments.tolerance,
            rounds=4,
        )
    rows = [
        (n.partition("::")[2], old[n], new[n], f"{new[n] / old[n] - 1:+.0%}", "SLOWER" * (n in slower)) for n in old
    ]
    print(tabulate(rows, ("benchmark", arguments.commit, "working tree", "change", ""), floatfmt=".3f"))
    sys.exit(1 if slower else 0)


if __name__ == "__main__":
    main()
