"""Turning columns of text into ids and labels. The first cell that cannot be read stops the reading."""

import numpy as np

from robench.reading.table import Table, quoted

FAKE = ("1", "1.0", "true", "t", "yes", "y", "fake", "fraud", "spam")
GENUINE = ("0", "0.0", "false", "f", "no", "n", "genuine", "normal", "real", "")


def first_true(mask: np.ndarray) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def read_texts(table: Table, role: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the distinct texts, which are stripped and in code point order."""
    table.query(f"""CREATE OR REPLACE TABLE texts AS SELECT text, (row_number() OVER (ORDER BY text) - 1)::INT AS code
        FROM (SELECT DISTINCT coalesce({role}, '') AS text FROM cells)""")
    texts = [text.strip() for text in table.query("SELECT text FROM texts ORDER BY code").fetchnumpy()["text"]]
    found = table.query(f"SELECT cells.rowid::INT AS place, code FROM cells JOIN texts ON coalesce({role}, '') = text")
    rows, unordered = map(np.asarray, found.fetchnumpy().values())
    codes = np.empty_like(unordered)
    codes[rows] = unordered
    distinct = sorted(dict.fromkeys(texts))
    if distinct != texts:
        index = {text: code for code, text in enumerate(distinct)}
        codes = np.array([index[text] for text in texts], dtype=np.int32)[codes]
    return codes, np.array(distinct, dtype=object)


def read_ids(table: Table, role: str) -> tuple[np.ndarray, np.ndarray]:
    codes, ids = read_texts(table, role)
    if (row := first_true((ids == "")[codes])) is not None:
        raise table.error(row, f"the {role} id is missing", "Fill it in or remove the row")
    if (row := first_true(np.array(["\n" in text for text in ids], dtype=bool)[codes])) is not None:
        problem = f"the {role} id {quoted(ids[codes[row]])} runs over several lines"
        raise table.error(row, problem, "Close its quote", "read quotes as text with --no-quotes")
    return codes, ids


def read_labels(table: Table) -> np.ndarray:
    """A mask of the rows that are marked as fake."""
    codes, labels = read_texts(table, "fraud")
    if (value := table.options.fraud_value) is not None:
        if value not in labels:
            problem = f"no fraud label is {quoted(value)}; they are {', '.join(map(quoted, labels[:5]))}"
            raise table.session.error("", problem, "State one of them with --fraud-value")
        return (labels == value)[codes]
    words = [label.lower() for label in labels]
    if (row := first_true(~np.isin(words, FAKE + GENUINE)[codes])) is not None:
        problem = f"the fraud label {quoted(labels[codes[row]])} is neither yes nor no"
        flag = "state the label of fake rows with --fraud-value, or ignore the labels with --columns fraud=none"
        raise table.error(row, problem, "Write 1 for fake and 0 for genuine", flag)
    return np.isin(words, FAKE)[codes]
