"""Ids and attributes in their own types: from text, to text, and as arrays."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray
from pathkin._formulas import unescape
from pathkin._reference import with_zone

# These are written back the same, as 007 is not. pandas adds ".0" once a column has had a gap.
_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,18})?\0)*+")
_INTEGERS_AS_FLOATS = re.compile(r"(?:(?:(?:0|-?[1-9][0-9]{0,14})(?:\.0)?)?\0)*+")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})([.,][0-9]+(e[-+]?[0-9]+)?|e-[0-9]+)?")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ].*)?")


class Untyped(str):
    """An attribute from a portion of a text table, whose type only the whole column can show."""

    __slots__ = ()


def ids_of_text(texts: Sequence[str]) -> list[Any]:
    """Integers if all are, and otherwise the text. A blank cell is None."""
    joined = "\0".join(texts) + "\0"
    if _INTEGERS.fullmatch(joined) or _INTEGERS_AS_FLOATS.fullmatch(joined):
        numbers = [int(t) if t else None for t in joined.replace(".0", "").split("\0")[:-1]]
        if len(numbers) == len(texts) and max(map(abs, filter(None, numbers)), default=0) < 2**63:
            return numbers
    plain = [text.strip() or None for text in texts]
    return [text and unescape(text) for text in plain] if "'" in joined else plain


def attributes_of_text(texts: Sequence[str]) -> list[Any]:
    """Numbers, flags or ISO dates if all that are not missing are, and otherwise as ids."""
    known = [text for text in dict.fromkeys(texts) if text.lower() not in _core.MISSING]
    values = ids_of_text(known)
    if all(map(_DECIMAL.fullmatch, known)) and not _INTEGERS.fullmatch("\0".join([*known, ""])):
        with suppress(ValueError):
            values = _core.parse_numbers("", known, None).tolist()
    elif all(text.lower() in ("true", "false") for text in known):
        values = [text.lower() == "true" for text in known]
    elif all(map(_ISO_DATE.fullmatch, known)):
        with suppress(ValueError):
            values = [(date if len(t) == 10 else datetime).fromisoformat(t) for t in known]
    if not values or isinstance(values[0], str):
        return ids_of_text(texts)
    return list(map(dict(zip(known, values, strict=True)).get, texts))


def spelled(value: Any) -> str:
    """A cell of any type as text."""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    return "" if value is None else str(value)


def in_zone(instant: np.datetime64 | None, zone: str) -> datetime | np.datetime64 | None:
    """An instant in UTC as a date that knows its zone, if Python's dates reach that far."""
    naive = None if instant is None else instant.astype("datetime64[us]").item()
    with suppress(OverflowError):
        if isinstance(naive, datetime):
            return naive.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
    return instant


def as_array(values: Sequence[Any]) -> AnyArray:
    """NumPy's type for the values if it holds them exactly, and otherwise an array of objects."""
    kinds = set(map(type, values))
    present = kinds - {type(None)}
    if kinds == {int}:
        for dtype in (np.int64, np.uint64):
            with suppress(OverflowError):
                return np.array(values, dtype)
    if kinds == {bool} or present == {float}:
        return np.array(values, present.pop())
    if present in ({date}, {np.timedelta64}, {timedelta}):
        return np.array(values, "datetime64[D]" if date in present else "timedelta64[us]")
    if present == {np.datetime64}:
        dates = np.array(values, "datetime64")
        return dates if dates.dtype == "datetime64[D]" else dates.astype("datetime64[us]")
    if present == {datetime} and len({v.tzinfo is None for v in values if v}) == 1:
        zone = next(filter(None, values)).tzinfo
        naive = [v and (v.astimezone(UTC) if zone else v).replace(tzinfo=None) for v in values]
        return with_zone(np.array(naive, "datetime64[us]"), zone and getattr(zone, "key", "UTC"))
    return np.fromiter(values, object, len(values))
