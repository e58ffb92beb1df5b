"""Ids, attributes and tokens in the JSON of a saved tree."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray
from pathkin._label_types import LABEL_TYPES, type_name
from pathkin._reference import with_zone, zone_of

_PLAIN = {str, int, bool, type(None)}
_NUMPY_KINDS = "biufmM"


def to_json(value: Any, otherwise: Callable[[Any], str] | None = None) -> Any:
    """A label, or a list of them, in JSON's types. `otherwise` takes a label of any other type."""
    if isinstance(value, list | tuple):
        is_plain = set(map(type, value)) <= _PLAIN
        return value if is_plain else [to_json(each, otherwise) for each in value]
    if isinstance(value, np.generic):
        value = _as_python(value)
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    # A value that JSON has no type for is `{name: text}`.
    if name := type_name(value):
        return {name: LABEL_TYPES[name].write(value)}
    if otherwise is None:
        raise TypeError(f"cannot save the id or token {value!r}: use text, or pickle the tree")
    return otherwise(value)


def _as_python(value: np.generic) -> Any:
    """Python's equal of a NumPy value. A time that is finer than a microsecond has none."""
    if value.dtype.kind in "mM" and isinstance(value.item(), int):
        rounded = value.astype(f"{value.dtype.kind}8[us]")
        return rounded.item() if rounded == value and not isinstance(rounded.item(), int) else value
    return value.item()


def from_json(value: Any) -> Any:
    """The way back. Lists become tuples, since a label can be hashed."""
    if isinstance(value, dict):
        ((name, text),) = value.items()
        return LABEL_TYPES[name].read(text)
    if not isinstance(value, list):
        return value
    return tuple(map(from_json, value) if {list, dict} & set(map(type, value)) else value)


def column_to_json(column: AnyArray, otherwise: Callable[[Any], str] | None = None) -> Any:
    """Its `values`, and the NumPy `type` and `zone` that they are to have again."""
    kind = column.dtype.kind
    values = column.astype({"M": str, "m": np.int64}.get(kind, column.dtype)).tolist()
    dtype = column.dtype.str if kind in _NUMPY_KINDS else None
    return {"values": to_json(values, otherwise), "type": dtype, "zone": zone_of(column)}


def column_from_json(saved: dict[str, Any], length: int) -> AnyArray:
    column = np.fromiter(from_json(saved["values"]), object)
    if len(column) != length:
        raise ValueError(f"there are {len(column)} labels for {length} paths")
    if saved.get("type") is None or np.dtype(saved["type"]).kind not in _NUMPY_KINDS:
        return column
    missing = np.array([value is None for value in column])
    typed = np.zeros(length, saved["type"])
    typed[~missing] = column[~missing]
    typed = with_zone(typed, saved.get("zone"))
    return np.ma.array(typed, mask=missing) if missing.any() else typed
