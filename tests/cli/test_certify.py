import gzip

import pytest
from typer.testing import CliRunner

from robench import InputError
from robench.cli import app
from support import data_folder


def certify(**flags):
    arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    return CliRunner().invoke(app, ["certify", *arguments], catch_exceptions=False)


@pytest.fixture
def flags(tmp_path):
    (votes := tmp_path / "votes.csv").write_text("user,item,votes\n007,a,9000\n007,b,6000\n007,c,4000\nbo,a,50\n")
    (test := tmp_path / "test.csv").write_text("user,item\nal,a\n007,b\n007,z\n007,b\n")
    sizes = {"users": 100, "items": 9, "sample_users": 20, "models": 100_000}
    return {"votes": votes, "test": test, "top": 2, "fake_users": "0,1", **sizes}


@pytest.mark.parametrize(("method", "size"), [("pore", 1), ("bagging", 0)])
def test_every_user_of_either_file_gets_a_row_per_number_of_fakes(flags, method, size):
    rows = ["user,fake_users,certified", "al,0,0", "al,1,0", f"007,0,{size}", "007,1,0", "bo,0,0", "bo,1,0"]
    assert certify(**flags, method=method).stdout.splitlines() == rows


def test_it_prints_the_authors_output():
    folder = data_folder("../pore-published")
    files = {name: folder / f"bpr-{name}.csv.gz" for name in ("votes", "test")}
    result = certify(**files, users=943, items=1682, sample_users=200, models=100_000, fake_users="0,1,2,3,5,8")
    assert (
        result.stdout.splitlines()
        == gzip.decompress((folder / "bpr-certified.csv.gz").read_bytes()).decode().splitlines()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sample_users": 101}, "sample_users is 101, but there are only 100 users"),
        ({"base_top": 10}, "base_top is 10, but there are only 9 items"),
        ({"alpha": 1}, "--alpha: .* less than 1"),
        ({"models": 8000}, "9,000 votes, more than the 8,000 models"),
        ({"users": 2}, "--users is 2, but the files name 3 users"),
        ({"items": 3}, "--items is 3, but the files name 4 items"),
        ({"fake_users": "1,-2"}, "--fake-users: .* not '-2'"),
        ({"fake_users": "few"}, "--fake-users: .* not 'few'"),
        ({"method": "pour"}, "did you mean 'pore'"),
    ],
)
def test_impossible_settings(flags, change, message):
    with pytest.raises(InputError, match=message):
        certify(**flags | change)
