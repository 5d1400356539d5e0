"""A scan's findings in words, in the user's own ids."""

from collections.abc import Iterator, Sequence

import numpy as np

from robench.data.ratings import DAY
from robench.reading import assumptions, in_words
from robench.reports.cells import Row, count, counted, listed
from robench.reports.document import Block, Bullets, Document, Folded, Heading, Paragraph, Plot, Series, Table
from robench.scan.campaigns import Campaign, Scan, has_times

SHOWN_CAMPAIGNS, SHOWN_ACCOUNTS, SHOWN_ITEMS = 10, 50, 5
CAUTION = "This is evidence to look into and no proof of fraud: a promotion or a news story can look the same."
BLIND_SPOTS = (
    "A slow campaign of accounts that copy real users. Nothing in a log sets those apart.",
    "Accounts that were active for over a week, unless they also resemble each other or repeat an event very often.",
    "A handful of accounts, or a campaign that is small beside its item's usual traffic.",
    "A burst in a log of only a few weeks, which has no usual rate to compare it with.",
)


def scan_report(scan: Scan, title: str) -> Document:
    return Document(f"Scan of {title}", [*verdict(scan), *details(scan), how_read(scan)])


def verdict(scan: Scan, shown: int = SHOWN_CAMPAIGNS) -> Iterator[Block]:
    ratings = scan.dataset.ratings
    yield from (Paragraph(f"Note: {assumption}.", warning=True) for assumption in assumptions(scan.dataset))
    untimed = " The log has no times, so bursts could not be looked for." * (not has_times(ratings))
    if not scan.campaigns:
        yield Paragraph(f"The scan found no campaign among {counted(ratings.n_users, 'account')}.{untimed}")
        return
    yield Paragraph(
        f"The scan found {counted(len(scan.campaigns), 'suspected campaign')}, with {scan.flagged.sum():,} of the "
        f"{counted(ratings.n_users, 'account')}. {CAUTION}{untimed}"
    )
    yield Bullets([f"{reason(scan, campaign)}." for campaign in scan.campaigns[:shown]])
    if (more := len(scan.campaigns) - shown) > 0:
        yield Paragraph(f"The other {more:,} are in accounts.csv and items.csv.")


def details(scan: Scan) -> Iterator[Block]:
    for number, campaign in enumerate(scan.campaigns[:SHOWN_CAMPAIGNS], 1):
        yield Heading(f"Campaign {number}", 3)
        yield Paragraph(f"Accounts: {_some(scan.dataset.user_ids[campaign.accounts], SHOWN_ACCOUNTS)}.")
        yield Table("Its items", [_item_row(scan, campaign, item) for item in campaign.items[:SHOWN_ACCOUNTS]])
        if has_times(scan.dataset.ratings):
            yield from (_history(scan, item) for item in campaign.items[:SHOWN_ITEMS])
    yield Heading("What the scan cannot find", 3)
    yield Bullets(BLIND_SPOTS)


def how_read(scan: Scan) -> Folded:
    return Folded(
        "How the file was read", [Bullets([f"{name}: {value}" for name, value in in_words(scan.dataset).items()])]
    )


def reason(scan: Scan, campaign: Campaign) -> str:
    dataset, size = scan.dataset, len(campaign.accounts)
    ratings, rows = dataset.ratings, campaign.rows(dataset.ratings)
    items, verb = _some(dataset.item_ids[campaign.items], SHOWN_ITEMS), "chose" if ratings.scale.implicit else "rated"
    first, last = period(scan, rows)
    when = "" if not first else f" on {first}" if first == last else f" from {first} to {last}"
    if campaign.kind == "repeats":
        assert dataset.counts is not None
        times = f"{dataset.counts[rows].sum():,.0f} times"
        return f"Account {dataset.user_ids[campaign.accounts[0]]} {verb} {items} {times}, far more often than others do"
    if campaign.kind == "bloc":
        return f"{size:,} accounts that resemble each other more than chance explains {verb} {items}{when}"
    return f"{size:,} accounts, each active for at most a week, {verb} {items}{when}, far above the usual rate"


def period(scan: Scan, rows: np.ndarray) -> tuple[str, str]:
    """The first and the last date, in UTC."""
    if not len(rows) or not has_times(ratings := scan.dataset.ratings):
        return "", ""
    assert ratings.times is not None
    return _date(ratings.times[rows].min()), _date(ratings.times[rows].max())


def _item_row(scan: Scan, campaign: Campaign, item: int) -> Row:
    ratings = scan.dataset.ratings
    rows = np.flatnonzero(ratings.items == item)
    theirs = np.isin(ratings.users[rows], campaign.accounts)
    row: Row = {"Item": scan.dataset.item_ids[item]}
    for whose, values in (("These accounts", ratings.values[rows[theirs]]), ("Others", ratings.values[rows[~theirs]])):
        row[whose] = count(len(values))
        row[f"{whose}: mean rating"] = "" if ratings.scale.implicit or not len(values) else f"{values.mean():.1f}"
    return row


def _history(scan: Scan, item: int) -> Plot:
    ratings = scan.dataset.ratings
    assert ratings.times is not None
    start, rows = ratings.times.min(), np.flatnonzero(ratings.items == item)
    days, flagged = (ratings.times[rows] - start) // DAY, scan.flagged[ratings.users[rows]]
    series = []
    for label, own in (("Other accounts", days[~flagged]), ("Flagged accounts", days[flagged])):
        x = np.unique(np.concatenate([[0, (ratings.times.max() - start) // DAY], own, (own - 1).clip(0)]))
        series.append(Series(label, x.astype(int).tolist(), np.searchsorted(np.sort(own), x, "right").tolist()))
    return Plot(
        f"Item {scan.dataset.item_ids[item]} over time", f"Days since {_date(start)}", "Accounts so far", series
    )


def _date(seconds: float) -> str:
    return str(np.datetime64(int(seconds // DAY), "D"))


def _some(ids: Sequence[str] | np.ndarray, most: int) -> str:
    return listed(ids[:most]) + f" and {len(ids) - most:,} more" * (len(ids) > most)
