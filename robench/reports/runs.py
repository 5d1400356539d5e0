"""The three files that a run leaves in its folder."""

import re
from hashlib import sha256
from pathlib import Path

from robench.reports.formats import render
from robench.results import Results

FILES = ("results.csv", "leaderboard.md", "index.html")
STAMP = b"<!-- digest "


def run_files(results: Results, folder: Path) -> dict[str, bytes]:
    """Drawing is slow, so the page ends in a digest that shows when the folder's files are up to date."""
    *tables, page = (path.read_bytes() if (path := folder / name).is_file() else b"" for name in FILES)
    if page != _stamped(page.rpartition(STAMP)[0], tables, results):
        tables = [render([results], "csv").encode(), render([results], "md").encode()]
        page = _stamped(render([results], "html").encode(), tables, results)
    return dict(zip(FILES, [*tables, page], strict=True))


def files_that_show(results: Results, folder: Path) -> list[str]:
    """Those of the three that robench wrote for these results, as far as can be told without a ledger."""
    values, tables, page = (folder / name for name in FILES)
    found = [values.name] * (values.is_file() and values.read_bytes() == render([results], "csv").encode())
    if page.is_file() and re.search(STAMP + rb"\w{64} -->\n\Z", page.read_bytes()):
        found += [
            path.name for path in (tables, page) if path.is_file() and path.stat().st_mtime <= page.stat().st_mtime
        ]
    return found


def _stamped(page: bytes, tables: list[bytes], results: Results) -> bytes:
    package = Path(__file__).parent
    code = sorted(
        [
            *package.glob("*.py"),
            *package.glob("assets/*"),
            *package.with_name("analysis").glob("*.py"),
            package.with_name("results.py"),
        ]
    )
    digest = sha256(results.model_dump_json().encode())
    for content in page, *tables, *map(Path.read_bytes, code):
        digest.update(sha256(content).digest())
    return page + STAMP + f"{digest.hexdigest()} -->\n".encode()
