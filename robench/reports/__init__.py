"""From results to what people read."""

from pathlib import Path

from robench.files import write_atomically
from robench.reports.document import Document, Table
from robench.reports.spreadsheet import to_csv
from robench.reports.text import to_markdown, to_terminal
from robench.results import Results


def render(results: list[Results], format: str) -> str:
    records = [record for run in results for record in run.records]
    if format == "csv":
        return to_csv(records)
    rows = [{name: str(value) for name, value in row.items()} for run in results for row in run.rows()]
    document = Document(
        results[0].suite, [Table("", [row for row in rows if row["metric"] in ("target_hr@10", "None")])]
    )
    return to_terminal(document) if format == "terminal" else to_markdown(document)


def write_run(results: Results, folder: Path) -> None:
    for name, format in {"results.csv": "csv", "leaderboard.md": "md", "index.html": "html"}.items():
        write_atomically(folder / name, render([results], format).encode())
