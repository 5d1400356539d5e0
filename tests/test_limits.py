"""Input past a limit is refused before it takes memory, and the limits are those of the container or the job."""

import gzip
import tracemalloc

import pytest

from robench import InputError, MethodError, free_memory, require_memory
from robench.reading import read_ratings
from robench.suites.suite import load_suite

NESTED = "[&a0 [x, x, x, x], " + ", ".join(f"&a{n} [{', '.join([f'*a{n - 1}'] * 4)}]" for n in range(1, 11)) + "]"
GB = 2**30


@pytest.mark.parametrize(
    "line", [f"description: {NESTED}", f"attacks: [{{name: metac, steps: {NESTED}}}]", f"threat: {{targets: {NESTED}}}"]
)
def test_nested_aliases_are_refused_unexpanded(tmp_path, line):
    (path := tmp_path / "suite.yaml").write_text(f"datasets: [synthetic]\nrecommenders: [mf]\n{line}")
    with pytest.raises(InputError, match="aliases expand to over 2 MB"):
        load_suite(path)


def test_a_huge_gzip_of_wide_rows_is_refused_from_its_start(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "8000")
    rows = gzip.compress((b"a,b,1," + b"x" * 100_000 + b"\n") * 100)
    (path := tmp_path / "wide.csv.gz").write_bytes(gzip.compress(b"user,item,rating,text\n") + rows * 1000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="GB of text is too much"):
            read_ratings(path)
        assert tracemalloc.get_traced_memory()[1] < GB / 10
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step",
            {"job/memory.max": GB, "job/memory.current": GB, "job/memory.stat": f"inactive_file {GB // 8}"},
        ),
        (
            "4:memory:/hidden/by/the/container",
            {
                "memory/memory.limit_in_bytes": GB,
                "memory/memory.usage_in_bytes": GB - GB // 8,
                "memory/memory.stat": "",
            },
        ),
    ],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, membership, files):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr("robench.memory.MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr("robench.memory.HIERARCHY", tmp_path)
    assert free_memory() == GB // 8


@pytest.mark.parametrize("job", [{"MEM_PER_NODE": 200}, {"MEM_PER_CPU": 100, "CPUS_ON_NODE": 2}])
def test_a_slurm_jobs_limit_counts(monkeypatch, job):
    require_memory(GB / 4, "this")
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    with pytest.raises(MethodError, match=r"this needs about 0\.3 GB"):
        require_memory(GB / 4, "this")
