"""Numbers and times written as text. DuckDB parses them; this chooses how, or refuses to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathkin._arrays import Floats
from pathkin._database import Database, literal
from pathkin._read.notice import option

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n")
MISSING_SQL = f"({', '.join(map(literal, MISSING))})"
_GROUPED_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
WHOLE_WITH_POINTS = r"-?(0|[1-9]\d{0,2}(\.\d{3})?)"

# DuckDB's casts take 01/02/03 for the year 1, drop "PM", and know BST as Bangladesh's time,
# so they get only text that has one meaning.
_ISO = r"\d{4}[-/]\d\d?[-/]\d\d?([ T]\d\d?:[\d:.]+)?"
_ZONE = r"[-+][\d:]+| UTC| [A-Z]\w+/[\w/-]+"

_TIME_OF_DAY = (
    r"CASE WHEN regexp_full_match(v, '\d+:\d\d:\d\d(\.\d+)?') "
    "THEN epoch(try_cast(v AS INTERVAL)) END"
)
_MIDNIGHT_STEP_SECONDS = -12 * 3600

_DAY_OR_MONTH_FIRST = [f"%d{mark}%m{mark}%Y" for mark in "/.-"] + [
    f"%m{mark}%d{mark}%Y" for mark in "/.-"
]
_DATES = [
    *_DAY_OR_MONTH_FIRST,
    *(f"%Y{mark}%m{mark}%d" for mark in ("-", "/", ".", "")),
    *("%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
]
_CLOCKS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%n", "%I:%M:%S %p", "%I:%M %p", "%I:%M:%S.%n %p"]
_ZONES = ["", "Z", "%z", " %z", " UTC", " GMT"]


@dataclass(frozen=True)
class Text:
    """An SQL expression for a column of text, and the name that the user knows it by."""

    database: Database
    table: str
    sql: str
    name: str

    def first(self, condition: str) -> str | None:
        """The first value `v` that is not missing and meets the condition."""
        found = self.database.rows(
            f"SELECT v FROM (SELECT trim({self.sql}) v FROM {self.table}) "
            f"WHERE lower(v) NOT IN {MISSING_SQL} AND ({condition}) LIMIT 1"
        )
        return str(found[0][0]) if found else None

    def floats(self, expression: str) -> Floats:
        """An expression of the value `v`, for every row."""
        rows = f"(SELECT trim({self.sql}) v FROM {self.table})"
        return fetch_floats(self.database, expression, rows)

    def unreadable(self, expression: str, values: Floats) -> str | None:
        """Where `expression` first failed on a value that is not missing, in words."""
        if not np.isnan(values).any():
            return None
        failed = self.floats(f"({expression}) IS NULL AND lower(v) NOT IN {MISSING_SQL}") == 1
        if not failed.any():
            return None
        value = str(self.first(f"({expression}) IS NULL"))[:60]
        return f"data row {failed.argmax() + 1:,} has {value!r} in column {self.name!r}"


def is_polyline(text: str | None) -> bool:
    """Whether `text` begins as a list of points does."""
    return text is not None and text.lstrip().startswith(("[", "("))


def is_number(text: str) -> bool:
    """Whether `text` is a number, with either decimal mark."""
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True


def fetch_floats(database: Database, expression: str, table: str) -> Floats:
    """An SQL expression for every row, with NaN for NULL."""
    query = f"SELECT coalesce(({expression})::DOUBLE, 'nan'::DOUBLE) AS v FROM {table}"
    return np.asarray(database.arrays(query)[0], np.float64)


def has_decimal_commas(columns: Sequence[Text]) -> bool:
    """Whether commas in these columns of numbers are decimal marks."""
    commas = "contains(v, ',') AND try_cast(replace(v, ',', '.') AS DOUBLE) IS NOT NULL"
    example = next(filter(None, (column.first(commas) for column in columns)), None)
    if example is None:
        return False
    certain = f"{commas} AND NOT regexp_full_match(v, '{_GROUPED_THOUSANDS}')"
    if any(column.first(certain) for column in columns):
        return True
    raise ValueError(
        f"the comma in {example!r} could mark decimals or thousands: pass decimal_comma=True "
        "(--decimal-comma), or save the numbers without thousands separators"
    )


def refuse_thousands_points(columns: Sequence[Text]) -> None:
    """Refuse 946 beside 1.995 if no number has other than three digits after its point."""

    def first(condition: str) -> str | None:
        return next(filter(None, (column.first(condition) for column in columns)), None)

    if first(f"NOT regexp_full_match(v, '{WHOLE_WITH_POINTS}')"):
        return
    if (example := first("contains(v, '.')")) and first(r"regexp_full_match(v, '-?\d{3}')"):
        raise ValueError(
            f"the point in {example!r} could mark decimals or thousands: pass decimal_comma=False "
            "(--decimal-point), or save the numbers without thousands separators"
        )


def number_sql(decimal_comma: bool) -> str:
    """SQL that reads `v` as a number. Beside decimal commas, a point may mark thousands."""
    text = "replace(replace(v, '.', '?'), ',', '.')" if decimal_comma else "v"
    return f"try_cast(replace({text}, '\N{MINUS SIGN}', '-') AS DOUBLE)"


def parse_numbers(column: Text, decimal_comma: bool) -> Floats:
    """The numbers in a column of text."""
    expression = number_sql(decimal_comma)
    values = column.floats(expression)
    if place := column.unreadable(expression, values):
        kind = "a number with a decimal comma, like the others" if decimal_comma else "a number"
        raise ValueError(f"{place}, which is not {kind}")
    return values


def parse_dates(column: Text, time_format: str | None) -> Floats:
    """Seconds since 1970 (UTC), if exactly one reading fits the whole column."""
    if time_format is None and (seconds := _uniform_iso_dates(column)) is not None:
        return seconds
    readings: list[tuple[str, Floats]] = []
    faults = []
    for spelling, expression in _spellings(column, time_format):
        values = column.floats(expression)
        if expression == _TIME_OF_DAY:
            refuse_midnight(column.name, values)
        if place := column.unreadable(expression, values):
            faults.append((np.count_nonzero(np.isnan(values)), place))
        elif not readings or not np.array_equal(values, readings[0][1], equal_nan=True):
            readings.append((spelling, values))
    if not readings:
        expected = f"{time_format!r}" if time_format else "a known spelling of the column's times"
        raise ValueError(
            f"{min(faults)[1]}, which does not fit {expected}: give the format, as in "
            f"{option('time_format', repr('%d/%m/%y %H:%M'))}, or another column with {option('t')}"
        )
    if len(readings) > 1:
        raise ValueError(
            f"dates such as {column.first('true')!r} in column {column.name!r} could have the day "
            f"or the month first: pass {option('time_format', repr(readings[0][0]))} "
            f"or {readings[1][0]!r}"
        )
    return readings[0][1]


def _uniform_iso_dates(column: Text) -> Floats | None:
    """Dates that all look like the first need no regular expression, which takes twice as long."""
    example = column.first("true") or ""
    if not re.fullmatch(f"{_ISO}Z?", example):
        return None
    shape = literal(re.sub(r"\d", "_", example))
    seconds = (
        f"CASE WHEN {column.sql} LIKE {shape} THEN epoch(try_cast({column.sql} AS TIMESTAMP)) END"
    )
    values = fetch_floats(column.database, seconds, column.table)
    return None if np.isnan(values).any() else values


def has_zone(time: str) -> bool:
    """Whether something other than AM or PM follows the time of day."""
    return bool(re.search(r":\d\d[.,\d]*\s*([AP]M\s*)?(?![AP]M)[-+A-Z]", time, re.IGNORECASE))


def refuse_midnight(name: str, seconds: Floats) -> None:
    """Refuse times of day that would put each morning before the previous evening."""
    if (np.diff(seconds[~np.isnan(seconds)]) < _MIDNIGHT_STEP_SECONDS).any():
        raise ValueError(
            f"the times in column {name!r} have no date and seem to pass midnight: add the "
            "date with t=[DATE, TIME] (--t DATE --t TIME), keep the rows' order with t=False "
            f"(--no-t), or take them as one day with {option('time_format', repr('%H:%M:%S'))}"
        )


def _spellings(column: Text, time_format: str | None) -> list[tuple[str, str]]:
    """The formats that the first value allows, each with SQL that turns `v` into seconds."""
    if time_format is not None:
        return [(time_format, _strptime([time_format]))]
    example = literal(column.first("true") or "")
    iso = (
        f"CASE WHEN regexp_full_match(v, '{_ISO}Z?') THEN epoch(try_cast(v AS TIMESTAMP)) "
        f"WHEN regexp_full_match(v, '{_ISO}({_ZONE})') THEN epoch(try_cast(v AS TIMESTAMPTZ)) END"
    )

    def fits(expressions: Sequence[str]) -> list[bool]:
        query = f"SELECT {', '.join(expressions)} FROM (SELECT {example} v)"
        return [value is not None for value in column.database.rows(query)[0]]

    is_iso, is_clock = fits([iso, _TIME_OF_DAY])
    if is_iso or is_clock:
        return [("", iso if is_iso else _TIME_OF_DAY)]
    spellings = []
    # Most dates are ruled out by their punctuation, which saves a query each.
    for date in (date for date in _DATES if set(date) & set("/.-,") <= set(example)):
        formats = [
            f"{date}{gap}{clock}{zone}"
            for zone in _ZONES
            for gap in (" ", "T", ", ")
            for clock in _CLOCKS
        ]
        formats.append(date)
        if fits([_strptime(formats)])[0]:
            fitting = formats[fits([_strptime([each]) for each in formats]).index(True)]
            # %Y also reads a two-digit year, which could be the day.
            expression = (
                f"CASE WHEN regexp_matches(v, '\\d{{4}}') THEN {_strptime([fitting, *formats])} END"
            )
            spellings.append((fitting, expression))
    return spellings or [("", iso)]


def _strptime(formats: Sequence[str]) -> str:
    return f"epoch(try_strptime(v, [{', '.join(map(literal, formats))}]))"
