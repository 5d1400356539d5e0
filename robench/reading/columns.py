"""Deciding which column plays which role."""

import re
from collections.abc import Callable, Sequence

from robench.errors import InputError, suggest
from robench.reading.meanings import TELLING_ROWS, event_columns
from robench.reading.names import ROLE_OF_NAME, is_number, is_time, plain, usual_places
from robench.reading.options import AS_LISTS, AUTO
from robench.reading.table import Table, quoted

OPTIONAL = ("rating", "count", "time", "fraud")
ROW_NUMBER = re.compile(r"|unnamed\d*|index|indexlevel\d|row|no|nr|.*id")  # or another id: never a rating
PLAIN_TIME = re.compile(r"0|[345]\d{4}([.,]\d+)?|\d([.,]\d+)?[eE]\+?\d+")  # none, spreadsheet days, or a float
SHOWN_COLUMNS = 12


def assign_columns(table: Table, roles: Sequence[str]) -> dict[str, int]:
    """The position of each role that the table has."""
    stated = {role: getattr(table.options.columns, role, AUTO) for role in roles}
    places = {role: _stated(table, role, column) for role, column in stated.items() if column not in (AUTO, None)}
    if len(set(places.values())) < len(places):
        raise _error(table, "one column is given two roles", "Give each role a column of its own")
    unstated = [role for role, column in stated.items() if column == AUTO]
    if "rating" in places and "count" in places:
        raise _error(table, "a log has ratings or counts, not both", "Leave one of them out")
    if "count" in places and "rating" in unstated:
        unstated.remove("rating")
    if table.names is None:
        _by_position(table, unstated, places)
        _refuse_unknown_header(table, places)
        if "rating" in unstated:
            _refuse_further_columns(table, places)
    else:
        _by_name(table, table.names, unstated, places)
    return {role: places[role] for role in roles if role in places}


def filter_columns(table: Table, places: dict[str, int]) -> dict[int, tuple[str, ...] | None]:
    """By position, the values to keep, or None for a column of events about which nothing is stated."""
    unused = dict.fromkeys(at for at in event_columns(table) if at not in places.values())
    return unused | {_stated(table, "filter", column): values for column, values in table.options.keep.items()}


def labels_of(table: Table) -> list[str]:
    return [(table.names and table.names[at]) or f"column {at + 1}" for at in range(_width(table))]


def column_facts(table: Table, places: dict[str, int]) -> dict[str, str]:
    labels, used = (
        labels_of(table),
        {*places.values(), *(at for at, kept in filter_columns(table, places).items() if kept)},
    )
    roles = [role for role in ("user", "item", *OPTIONAL) if role != "count" or role in places]
    found = {f"{role}_column": labels[places[role]] if role in places else "none" for role in roles}
    found["ignored_columns"] = ", ".join(label for at, label in enumerate(labels) if at not in used) or "none"
    if table.names is None and AUTO in (table.options.columns.user, table.options.columns.item):
        found["assumed_order"] = ", ".join(sorted(places, key=places.__getitem__))
    return found


def unclear_columns(table: Table, problem: str) -> InputError:
    """For a file without a header."""
    shown = "; ".join(
        f"{at + 1}: {', '.join(quoted(row[at]) for row in table.sample[:3])}"
        for at in range(min(_width(table), SHOWN_COLUMNS))
    )
    flag = f"state them in order, as in --columns user,item,-,rating,time or --columns user,item,count, or {AS_LISTS}"
    return _error(table, f"there is no header, and {problem}. The columns start with {shown}", "Add a header", flag)


def _width(table: Table) -> int:
    return len(table.sample[0] if table.names is None else table.names)


def _error(table: Table, problem: str, fix: str, flag: str = "") -> InputError:
    return table.session.error(table.first_place, problem, fix, flag)


def _mostly(table: Table, at: int, looks_right: Callable[[str], bool]) -> bool:
    return 2 * sum(looks_right(row[at]) for row in table.sample) > len(table.sample)


def _stated(table: Table, role: str, column: int | str) -> int:
    names = table.names or []
    if isinstance(column, str):
        alike = [at for at, name in enumerate(names) if name == column]
        alike = alike or [at for at, name in enumerate(names) if plain(name) == plain(column)]
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise _error(table, f"several columns are named {quoted(column)}", f"Give the {role} column's position")
        if not re.fullmatch(r"[0-9]{1,9}", column):
            hint = suggest(column, names) if names else "no header was found"
            raise _error(table, f"no column is named {quoted(column)} ({hint})", "Give its name or its position")
    if not 1 <= int(column) <= _width(table):
        raise _error(table, f"there is no column {column} for the {role}", f"Count from 1 to {_width(table)}")
    return int(column) - 1


def _by_name(table: Table, names: list[str], roles: list[str], places: dict[str, int]) -> None:
    for role in roles:
        if role == "count" and "rating" in places:
            continue
        found = usual_places(role, ["" if at in places.values() else name for at, name in enumerate(names)])
        flag = f"state it with --columns {role}=NAME (or its position)"
        if role == "count":  # a count is never used as a rating, so any of several will do
            found = [at for at in found if _are_counts(table, at, plain(names[at]))][:1]
        if len(found) > 1:
            rivals = " and ".join(quoted(names[at]) for at in found)
            raise _error(table, f"{rivals} could each be the {role} column", "Rename all but one", flag)
        if found:
            places[role] = found[0]
        elif role not in OPTIONAL:
            listed = ", ".join(map(quoted, names[:20]))
            raise _error(table, f"no {role} column is among {listed}", f"Name it '{role}'", flag)
    if "rating" in roles and not places.keys() & {"rating", "count"}:
        used = {*places.values(), *(at for at, kept in filter_columns(table, places).items() if kept)}
        for at, name in enumerate(names):
            numbers = _mostly(table, at, lambda cell: is_number(cell) and not is_time(cell))
            if numbers and at not in used and not (ROW_NUMBER.fullmatch(plain(name)) and (name or not at)):
                flag = (
                    f"state --columns rating={at + 1}. For plays or clicks state --columns count={at + 1}, to pick "
                    f"rows by it --keep {at + 1}=VALUE, and to ignore it --columns rating=none"
                )
                problem = f"no column has a usual name for ratings, but {quoted(name)} holds numbers"
                raise _error(table, problem, "If they are ratings, name it 'rating'", flag)


def _are_counts(table: Table, at: int, name: str) -> bool:
    """A weight may be a rating too, unless it is too large for one."""
    if name != "weight":
        return _mostly(table, at, is_number)
    cells = [row[at].strip() for row in table.sample]
    return all(map(str.isdecimal, cells)) and any(len(cell) > 3 for cell in cells)


def _by_position(table: Table, roles: list[str], places: dict[str, int]) -> None:
    """Without a header the order is user, item, rating. The time is known by its look."""
    used = [at for at in range(_width(table)) if any(row[at] for row in table.sample)] or [0]
    free = [at for at in range(used[0], used[-1] + 1) if at not in places.values()]
    if "user" in roles and len(free) > 3 and len(table.sample) >= TELLING_ROWS:
        first = [row[free[0]] for row in table.sample]
        if any(first == [str(start + row) for row in range(len(first))] for start in (0, 1)):
            raise unclear_columns(table, "the first column may be users or row numbers")
    for role in roles:
        if role not in OPTIONAL:
            if not free:
                raise _error(table, f"there is no column for the {role}", "Add one")
            places[role] = free.pop(0)
    times = [at for at in free if _mostly(table, at, is_time)]
    if "rating" in roles and free:
        if free[0] not in times:
            places["rating"] = free.pop(0)
        elif len(free) > 1:
            raise unclear_columns(table, "a time stands where the rating is expected")
    if "time" in roles:
        if len(times) > 1:
            raise unclear_columns(table, "several columns look like times")
        if times or (len(free) == 1 and _mostly(table, free[0], lambda cell: bool(PLAIN_TIME.fullmatch(cell)))):
            places["time"] = (times or free)[0]


def _refuse_further_columns(table: Table, places: dict[str, int]) -> None:
    used = {*places.values(), *filter_columns(table, places)}
    if any(row[at] for row in table.sample for at in range(_width(table)) if at not in used):
        raise unclear_columns(table, "there are more columns than a user, an item, a rating and a time")
    if any(
        _mostly(table, places[role], lambda cell: bool(re.fullmatch(r"\S*\d(\s+\d+)+", cell)))
        for role in ("user", "item")
    ):
        raise unclear_columns(table, "an id looks like a list")


def _refuse_unknown_header(table: Table, places: dict[str, int]) -> None:
    """A first row of words above rows of numbers must not become a rating."""
    if table.options.header is not None or len(table.sample) < 2:
        return
    first = table.sample[0]
    has_digit = [[bool(re.search(r"\d", row[at])) for at in places.values()] for row in table.sample]
    numbered = [all(column[1:]) and not column[0] for column in zip(*has_digit, strict=True)]
    words = not any(has_digit[0]) and (any(numbered) or any(plain(cell) in ROLE_OF_NAME for cell in first))
    counted = "rating" in places and first == [str(at) for at in range(len(first))]  # what pandas writes for no names
    if all(numbered[:2]) or words or counted:
        problem = f"{quoted(', '.join(first))} may be a header with unusual names, or a row of data"
        flag = "state --header with --columns user=1,item=2,rating=3, or --no-header"
        raise _error(table, problem, "Name the columns 'user', 'item' and so on", flag)
