import sys

import pytest
import torch

from robench.cli import main


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """As in the harness, so that direct calls give the same numbers."""
    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def fixed_seed():
    """As in the harness, so that no test passes or fails by chance."""
    torch.manual_seed(0)


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command line in this process, in an empty folder."""

    def invoke(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["robench", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return invoke
