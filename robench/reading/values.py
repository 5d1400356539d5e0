"""Turning columns of text into ids, numbers and labels. The first cell that cannot be read stops the reading."""

import numpy as np

from robench.reading.table import Table, quoted

FAKE = ("1", "1.0", "true", "t", "yes", "y", "fake", "fraud", "spam")
GENUINE = ("0", "0.0", "false", "f", "no", "n", "genuine", "normal", "real", "")
MAX_RATING = 1e15  # its square still fits in float32


def first_true(mask: np.ndarray) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def read_texts(table: Table, role: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's index into the distinct texts, which are stripped and in code point order."""
    table.query(f"CREATE TYPE {role}_text AS ENUM (SELECT DISTINCT coalesce({role}, '') FROM cells ORDER BY 1)")
    texts = [text.strip() for text in table.query(f"SELECT enum_range(NULL::{role}_text)").fetchall()[0][0]]
    distinct = sorted(dict.fromkeys(texts))
    codes = table.column(f"enum_code(coalesce({role}, '')::{role}_text)::INTEGER")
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


def read_numbers(table: Table, role: str, noun: str, flag: str = "") -> np.ndarray:
    mark = table.options.decimal
    text = f"replace(trim({role}), '\N{MINUS SIGN}', '-')"
    if mark is None:
        _refuse_unclear_mark(table, role)
        number = f"coalesce(TRY_CAST({role} AS DOUBLE), TRY_CAST(replace({text}, ',', '.') AS DOUBLE))"
    else:
        other = "," if mark == "." else "."
        grouped = rf"regexp_full_match({text}, '[-+]?\d{{1,3}}([{other}]\d{{3}})+([{mark}]\d*)?')"
        number = f"""CASE WHEN NOT contains({role}, '{other}') OR {grouped}
            THEN TRY_CAST(replace(replace({text}, '{other}', ''), ',', '.') AS DOUBLE) END"""
    numbers = table.column(f"CASE WHEN contains({role}, '_') THEN 'nan' ELSE coalesce({number}, 'nan') END")
    if (row := first_true(~(np.abs(numbers) <= MAX_RATING))) is not None:
        cell = table.cell(role, row).strip()
        fault = f"is beyond {MAX_RATING:g}" if np.isfinite(numbers[row]) else "is not a number"
        problem = f"the {noun} {quoted(cell)} {fault}" if cell else f"the {noun} is missing"
        raise table.error(row, problem, "Correct or remove the row", flag)
    return numbers + 0.0  # -0 is 0


def _refuse_unclear_mark(table: Table, role: str) -> None:
    """1,234 may be a thousand or one, unless another cell shows what the mark is. So may 1.234 beside semicolons."""
    for mark in ",." if table.facts.get("separator") == "semicolon" else ",":
        marked = f"contains({role}, '{mark}')"
        grouped = rf"regexp_full_match(trim({role}), '[-+]?[1-9]\d{{0,2}}[{mark}]\d{{3}}')"
        row = table.first(f"{marked} AND {grouped}")
        if row is not None and table.first(f"{marked} AND NOT {grouped}") is None:
            problem = f"in {quoted(table.cell(role, row))}, '{mark}' may mark decimals or thousands"
            raise table.error(row, problem, "Write plain numbers", "state the decimal mark: --decimal . or --decimal ,")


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
