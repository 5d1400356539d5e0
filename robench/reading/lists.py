"""Text with one line per user: the user's id, and then their items in order."""

import re
from collections.abc import Mapping
from pathlib import Path

from robench.reading.layout import COMMENT, STAND_IN
from robench.reading.names import ROLE_OF_NAME, plain
from robench.reading.table import Session, literal
from robench.reading.text import MAX_LINE
from robench.reading.text_table import TextTable

USUAL_GAP = r"""(?:[\s,;|"\[\]]|:\s)+"""


class Lists(TextTable):
    def __init__(self, session: Session, path: Path, head: list[str]) -> None:
        super().__init__(session, path, "lists of items")
        separator = self.options.separator
        self.gap = USUAL_GAP if separator is None else r"\s+" if separator == " " else rf"\s*{re.escape(separator)}\s*"
        self.names, self.sample = ["user", "item"], []
        lines = [line for line in head[len(head) // 2 :] if line.strip()]
        if separator in (None, ":") and all(re.fullmatch(r"\s*[^\s:]+:[^:]*", line) for line in lines):
            self.gap = USUAL_GAP.replace(r":\s", ":")  # a colon after the user alone is no part of an id
        filled = [(number, line) for number, line in enumerate(head, 1) if self._cells(line)]
        filled = [(number, line) for number, line in filled if number > (self.options.skip or 0)]
        numbered = all(_has_digit(self._cells(line)[0]) for _, line in filled[len(filled) // 2 :])

        def is_data(line: str) -> bool:
            user = self._cells(line)[0]
            is_title = COMMENT.match(line) or plain(user) in ROLE_OF_NAME or (numbered and not _has_digit(user))
            return self.options.skip is not None or self.options.header is not None or not is_title

        data = [number for number, line in filled[bool(self.options.header) :] if is_data(line)]
        self.first_line = data[0] if data else len(head) + 1
        self.facts["title_lines"] = sum(number < self.first_line for number, _ in filled)

    def load(self, columns: Mapping[str, int]) -> None:
        self.write_copy(self.first_line, lambda text: (text, len(re.findall(r"(?m)^\s*\n", text))))
        self.query(
            f"""CREATE TABLE cells AS SELECT ids[1] AS "user", unnest(ids[2:]) AS item FROM (
                SELECT list_filter(regexp_split_to_array(line, $gap), lambda id: id <> '') AS ids
                FROM read_csv($path, columns = {{'line': 'VARCHAR'}}, auto_detect = false, header = false, sep = $sep,
                    quote = '', escape = '', new_line = '\\n', max_line_size = {4 * MAX_LINE},
                    hive_partitioning = false))""",
            path=literal(self.copy),
            gap=self.gap,
            sep=STAND_IN,
        )

    def _cells(self, line: str) -> list[str]:
        return [cell for cell in re.split(self.gap, line.strip()) if cell]


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
