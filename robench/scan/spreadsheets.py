"""Every score of a scan, and the log without the flagged accounts, as CSV."""

import csv
import io
from typing import Any

import numpy as np

from robench.scan.campaigns import Scan
from robench.scan.report import period, reason
from robench.text import csv_of, spreadsheet_text

FILES = ("accounts.csv", "items.csv", "cleaned.csv")


def spreadsheets(scan: Scan) -> dict[str, bytes]:
    return {name: table(scan).encode() for name, table in zip(FILES, (_accounts, _items, _cleaned), strict=True)}


def _accounts(scan: Scan) -> str:
    reasons = np.full(len(scan.flagged), "", dtype=object)
    for campaign in scan.campaigns:
        reasons[campaign.accounts] = reason(scan, campaign)
    columns = {"account": scan.dataset.user_ids, "reason": reasons}
    return _by_score(scan.account_scores, columns)


def _items(scan: Scan) -> str:
    ratings, rows = scan.dataset.ratings, dict[int, list[int]]()
    for campaign in scan.campaigns:
        for row in campaign.rows(ratings).tolist():
            rows.setdefault(int(ratings.items[row]), []).append(row)
    accounts, (first, last) = np.zeros(ratings.n_items, dtype=int), np.full((2, ratings.n_items), "", dtype=object)
    for item, own in rows.items():
        accounts[item], (first[item], last[item]) = len(own), period(scan, np.array(own))
    return _by_score(
        scan.item_scores, {"item": scan.dataset.item_ids, "accounts": accounts, "first": first, "last": last}
    )


def _by_score(scores: np.ndarray, columns: dict[str, np.ndarray]) -> str:
    """The score and the flag follow the first column."""
    (name, ids), *rest = columns.items()
    table = {name: ids, "score": scores.round(3), "flagged": (scores >= 1).astype(int)} | dict(rest)
    order = np.argsort(-scores, kind="stable")
    return csv_of([table, *zip(*(column[order].tolist() for column in table.values()), strict=True)])


def _cleaned(scan: Scan) -> str:
    """A row for each pair, in each user's order if the log has one."""
    dataset, ratings = scan.dataset, scan.dataset.ratings
    rows = np.flatnonzero(~scan.flagged[ratings.users])
    if ratings.order is not None:
        rows = rows[np.lexsort((ratings.order[rows], ratings.users[rows]))]
    users, items = (
        np.array([*map(spreadsheet_text, ids)], dtype=object) for ids in (dataset.user_ids, dataset.item_ids)
    )
    columns: dict[str, Any] = {"user": users[ratings.users], "item": items[ratings.items]}
    if dataset.reading.get("rating_column") != "none":
        levels, codes = np.unique(ratings.values, return_inverse=True)
        columns["rating"] = np.array([np.format_float_positional(level, trim="-") for level in levels], dtype=object)[
            codes
        ]
    elif dataset.counts is not None:
        columns["count"] = dataset.counts
    columns |= {"timestamp": ratings.times, "fake": dataset.spam}
    columns = {name: _plain(column[rows]) for name, column in columns.items() if column is not None}
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue()


def _plain(column: np.ndarray) -> list[Any]:
    is_whole = column.dtype.kind in "bf" and not (column % 1).any()
    return (column.astype(np.int64) if is_whole else column).tolist()
