import pytest

from support import synthetic

SIZES = {"small": (500, 200, 10_000), "large": (5_000, 2_000, 300_000)}


def pytest_collection_modifyitems(config, items):
    """Untimed, each benchmark runs once, on its small input."""
    if not config.getoption("benchmark_enable"):
        items[:] = [
            item
            for item in items
            if getattr(item, "callspec", None) is None or item.callspec.params.get("size") != "large"
        ]


@pytest.fixture(params=SIZES)
def size(request):
    return dict(zip(("users", "items", "ratings"), SIZES[request.param], strict=True))


@pytest.fixture
def dataset(size):
    return synthetic(**size)


@pytest.fixture
def timed(benchmark, size):
    """The large input runs once, after the small one has compiled what it needs."""
    small = size["users"] == SIZES["small"][0]
    return lambda action: benchmark.pedantic(action, rounds=3 if small else 1, warmup_rounds=int(small))
