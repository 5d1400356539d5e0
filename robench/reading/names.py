"""The usual names of columns, and the look of their cells."""

import re
from collections.abc import Sequence

# For each role, groups of names from the most to the least telling.
USUAL_NAMES = {
    "user": [
        "userid uid useridx userindex reviewerid",
        "customerid memberid accountid visitorid clientid authorid profileid readerid buyerid",
        "user users",
        "customer reviewer member account visitor client username",
    ],
    "item": [
        "itemid iid itemidx itemindex",
        "movieid productid prodid businessid bookid asin isbn sku articleid songid trackid filmid animeid gameid "
        "videoid recipeid",
        "item items",
        "movie product business book article song track film game parentasin artistid",
    ],
    "rating": ["rating ratings", "stars starrating overall userrating bookrating", "score rate"],
    "count": ["count counts plays playcount playcounts listens listencount clicks views purchases quantity", "weight"],
    "time": [
        "timestamp unixreviewtime unixtime unixtimestamp",
        "time datetime ts ratedat reviewtime eventtime",
        "date ratingdate reviewdate createdat created",
    ],
    # Not "label": it means a click in some logs, and marks the genuine rows with 1 in others.
    "fraud": ["fraud isfraud fraudster isfraudster fake isfake spam isspam spammer isspammer"],
    "votes": ["votes vote", "count counts"],
}
ROLE_OF_NAME = {name: role for role, groups in USUAL_NAMES.items() for name in " ".join(groups).split()}
NUMBER = re.compile("[-+\N{MINUS SIGN}]?" r"[.,]?\d([\d.,'\xa0\u202f])*([eE][-+]?\d+)?")
DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|(?=.*\d{4}).*\b[A-Z][a-z]{2,8}\b.*")
EPOCH = re.compile(r"\d{9,19}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d")


def plain(name: str) -> str:
    """``User-ID``, ``userId`` and RecBole's ``user_id:token`` are one name."""
    return re.sub(r":(token|float)$|[\W_]", "", name.strip().casefold())


def usual_places(role: str, names: Sequence[str]) -> list[int]:
    """The positions of the most telling names for a role."""
    keys = [plain(name) for name in names]
    for group in USUAL_NAMES[role]:
        if places := [place for place, key in enumerate(keys) if key in group.split()]:
            return places
    return []


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and not DATE.fullmatch(cell)


def is_time(cell: str) -> bool:
    return bool(EPOCH.fullmatch(cell) or DATE.fullmatch(cell))
