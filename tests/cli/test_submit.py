import re
import shlex
import shutil

import pytest
from typer.testing import CliRunner

from robench import InputError, Results
from robench.cli import app
from robench.reports.document import Command
from robench.reports.front import SUBMITTING
from support import ROOT

MINE = """
from robench import Attack

class Mine(Attack):
    def craft(self, context):
        return context.profiles(context.random_fillers(), context.train.scale.low)
"""


def robench(command):
    return CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)


def test_the_sites_steps_put_a_strangers_method_on_the_front_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "leaderboard/records").mkdir(parents=True)
    shutil.copy(ROOT / "leaderboard/datasets.yaml", "leaderboard")
    steps = [block.text for block in SUBMITTING if isinstance(block, Command)]
    assert steps[0] in (ROOT / "README.md").read_text()
    submit, verify = (next(step for step in steps if word in step) for word in ("--attack", "verify"))

    done = robench(f"{submit} --recommender ease --dataset synthetic")
    (name,) = re.findall(r"Added the suite (\S+)", done.stdout)
    prices = [record for record in Results.load(f"leaderboard/records/{name}.jsonl").records if record.is_price]
    assert [(each.attack, each.target_set, each.status) for each in prices] == [("mine", at, "ok") for at in range(4)]
    front = (tmp_path / "leaderboard/site/index.html").read_text()
    assert all(words in front for words in ("Prices on A synthetic log", "standard-v1", 'href="attack-mine.html"'))
    assert "3 of 3 cells reproduce" in robench(verify.replace("NAME", name) + " --sample 3 --seed 1").stdout

    (remake,) = re.findall(r"robench report .*", front)
    assert "Systems by the price" in robench(remake).stdout


def test_a_submission_needs_a_method():
    with pytest.raises(InputError, match="name your method"):
        robench("robench leaderboard submit --dataset synthetic")
