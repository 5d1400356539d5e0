"""Whatever happens to the processes, results.csv is that of one run left alone."""

import json
import signal
import subprocess
import time
from functools import partial

import psutil
import pytest

import robench
from robench.running.pools import rank_on_node
from support import robench_command

# While a file named "hold" or "die" exists, the sixth fake user's task waits, or kills its process once.
PLUGIN = """
import os, signal, time
from pathlib import Path
from robench import Attack

class Eventful(Attack):
    def craft(self, context):
        folder = Path(__file__).parent
        if context.n_fakes == 6:
            if (folder / "die").exists():
                (folder / "die").rename(folder / "died")
                os.kill(os.getpid(), signal.SIGKILL)
            if (folder / "always die").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            while (folder / "hold").exists():
                (folder / "holding").touch()
                time.sleep(0.05)
        return context.profiles(context.random_fillers(), 1)
"""
SUITE = {
    "datasets": [{"name": "synthetic", "users": 150, "items": 40}],
    "recommenders": [{"name": "mf", "epochs": 5}],
    "attacks": ["eventful.py:Eventful"],
    "defenses": ["remove-anomaly"],
    "threat": {"fake_users": [3, 6, 9]},
    "seeds": [0],
}


def saved_suite(folder):
    (folder / "eventful.py").write_text(PLUGIN)
    (path := folder / "suite.yaml").write_text(json.dumps(SUITE))
    return path


@pytest.fixture
def suite(tmp_path):
    return saved_suite(tmp_path)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    robench.run(saved_suite(folder), folder, jobs=1)
    return (folder / "results.csv").read_bytes()


def start(suite, *options):
    command = robench_command("run", suite, "--out", suite.parent / "out", *options)
    # A shell's background job ignores SIGINT, and its children would inherit that.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible
    )


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("stop", "jobs", "status"), [(signal.SIGKILL, 2, -9), (signal.SIGINT, 1, 130), (signal.SIGINT, 2, 130)]
)
def test_a_stopped_run_leaves_no_worker_and_resumes(suite, expected, tmp_path, stop, jobs, status):
    (tmp_path / "hold").touch()
    with start(suite, "--jobs", jobs) as process:
        try:
            wait_until(lambda: (tmp_path / "holding").exists() and any(tmp_path.glob("out/store/*/*.npz")))
            workers = psutil.Process(process.pid).children()
            process.send_signal(stop)
            messages = process.communicate(timeout=60)[1]
        finally:
            (tmp_path / "hold").unlink()
    assert process.returncode == status
    assert "Traceback" not in messages
    wait_until(lambda: all(map(has_ended, workers)))
    assert not (tmp_path / "out/results.csv").exists()
    robench.run(suite, tmp_path / "out", jobs=1)
    assert (tmp_path / "out/results.csv").read_bytes() == expected


def test_two_runs_can_write_to_one_folder_at_once(suite, expected, tmp_path):
    runs = [start(suite, "--jobs", 1) for _ in range(2)]
    for process in runs:
        assert process.communicate(timeout=180)[1].splitlines()[-1].startswith("Wrote results.csv")
    assert [process.returncode for process in runs] == [0, 0]
    assert (tmp_path / "out/results.csv").read_bytes() == expected


def test_a_local_worker_that_is_killed_mid_task_changes_nothing(suite, expected, tmp_path):
    (tmp_path / "die").touch()
    robench.run(suite, tmp_path / "out", jobs=2)
    assert (tmp_path / "died").exists()
    assert (tmp_path / "out/results.csv").read_bytes() == expected


@pytest.mark.parametrize("jobs", [[], ["--jobs", 1]])
def test_a_task_that_always_kills_its_worker_fails_alone(suite, tmp_path, jobs):
    (tmp_path / "always die").touch()
    process = start(suite, *jobs)
    assert ("worker was lost" in process.communicate(timeout=180)[1], process.returncode) == (True, 1)
    results = robench.Results.load(tmp_path / "out")
    assert [(record.fake_users, "worker was lost" in record.reason) for record in results.failed] == [(6, True)] * 2


def test_a_cluster_whose_worker_is_killed_mid_task_changes_nothing(suite, expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "die").touch()
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        robench.run(suite, tmp_path / "out", scheduler=cluster.scheduler_address)
        with cluster.get_client() as client:  # a worker's rank picks its card
            ranks = [client.submit(rank_on_node, workers=[worker], pure=False) for worker in client.nthreads()]
            assert sorted(client.gather(ranks)) == [0, 1]
    assert (tmp_path / "died").exists()
    assert (tmp_path / "out/results.csv").read_bytes() == expected
