"""What the formats that are text share."""

from collections.abc import Callable, Iterator
from pathlib import Path

from robench.reading.table import Session, Table
from robench.reading.text import chunks, is_gzipped


class TextTable(Table):
    """DuckDB reads a tidy UTF-8 copy. Python goes through the same copy to find the line for a message."""

    def __init__(self, session: Session, path: Path, kind: str) -> None:
        super().__init__(session)
        self.path, self.copy = path, session.scratch / "copy"
        self.facts = {"format": f"{kind}, gzipped" if is_gzipped(path) else kind, "encoding": self.options.encoding}

    def write_copy(self, first_line: int, tidy: Callable[[str], tuple[str, int]]) -> int:
        """Copy the text from a line on, and return the number of copied lines that are not blank."""
        above, filled, self.facts["blank_lines"] = first_line - 1, 0, 0
        try:
            with self.copy.open("w", encoding="utf-8", newline="") as copy:
                for chunk in chunks(self.path, self.options.encoding):
                    *passed, rest = chunk.split("\n", above)
                    above -= len(passed)
                    text, blank = tidy(rest)
                    copy.write(text)
                    filled += text.count("\n") - blank
                    self.facts["blank_lines"] += blank + sum(not line.strip() for line in passed)
        except OSError as error:
            problem = f"no working copy can be made in {self.session.scratch.parent} ({error.strerror})"
            raise self.session.error("", problem, "Set TMPDIR to a folder with room for the text") from None
        return filled

    def copied_lines(self) -> Iterator[str]:
        with self.copy.open(encoding="utf-8") as lines:
            yield from lines
