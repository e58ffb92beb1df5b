"""The movers of a log that is read in portions, and what stays the same along each."""

from dataclasses import replace
from typing import Any

import numpy as np

from pathkin._arrays import Indices
from pathkin._read import ids
from pathkin._read.labels import Joined, Labels
from pathkin._read.rows import Rows
from pathkin._read.values import Untyped, attributes_of_text


class Roster:
    """Gives each id a slot. Movers are numbered in the order of their first positions."""

    def __init__(self) -> None:
        self._slots: dict[Any, int] = {}
        self._ids: list[Any] = []
        # The number of the mover in each slot, and the other way round.
        self._numbers: dict[int, int] = {}
        # A value for each slot, or None for a column that varies along some path.
        self._attributes: dict[str, list[Any] | None] = {}
        self._rivals: dict[str, dict[int, Any]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def enter(self, rows: Rows) -> list[int]:
        """Note the ids and attributes of a portion. It gives the slot of each of `ids.values`."""
        known, slots = len(self._ids), []
        for id in rows.ids.values:
            slots.append(slot := self._slots.setdefault(_key(id), len(self._ids)))
            if slot == len(self._ids):
                self._ids.append(id)
            elif type(id) is not float and type(self._ids[slot]) in (int, float):
                # Its type must not be lost, since that of all ids follows from it.
                self._ids[slot] = id
        for name in {**self._attributes, **rows.attributes}:
            # A column is missing in the files that lack it.
            if name not in self._attributes:
                self._attributes[name] = [None] * known
            if (column := self._attributes[name]) is None:
                continue
            labels = rows.attributes.get(name, replace(rows.ids, values=[None] * len(slots)))
            values = None if labels is None else _along(labels, rows.ids)
            if values is None or not _extend(column, slots, values):
                self._attributes[name] = None
        return slots

    def number(self, labels: Labels, slots: list[int]) -> Indices:
        """The mover's number for each of `labels.values` that some row has."""
        numbers = np.zeros(len(slots), np.intp)
        for code in labels.in_order().tolist():
            numbers[code] = self._numbers.setdefault(slots[code], len(self._numbers))
        return numbers

    def refuse_rivals(self, rows: Rows, slots: list[int]) -> None:
        """Refuse a guessed id if another column splits its paths, even across portions."""
        ids.refuse_rivals(rows)
        for name, rival in rows.rivals.items():
            has_label, earlier = ~rival.missing(), self._rivals.setdefault(name.lower(), {})
            labels = rival.take(has_label).along(rows.ids.take(has_label)) or []
            for id, slot, label in zip(rows.ids.values, slots, labels, strict=False):
                if label is not None and _key(earlier.setdefault(slot, label)) != _key(label):
                    both = {name: Labels.concatenate([rival, Labels.of_objects([earlier[slot]])])}
                    paths = Labels.concatenate([rows.ids, Labels.of_objects([id])])
                    ids.refuse_rivals(replace(rows, ids=paths, rivals=both))
                    break

    def id_of(self, number: int) -> Any:
        """The id of one mover."""
        return self._ids[list(self._numbers)[number]]

    @property
    def unplaced(self) -> int:
        """How many ids never had a position."""
        return len(self._ids) - (None in self._slots) - len(self)

    def movers(self) -> tuple[list[Any], dict[str, list[Any]]]:
        """Each mover's id, and its attributes in the types that suit all movers."""
        columns = {name: _typed(each) for name, each in self._attributes.items() if each}
        found, *values = (
            [each[slot] for slot in self._numbers] for each in (self._ids, *columns.values())
        )
        return found, dict(zip(columns, values, strict=True))


def _key(id: Any) -> Any:
    """Text has no types, so the 7 of one portion is the "7" of another that also has "a"."""
    if type(id) is Joined:
        return tuple(map(_key, id))
    if type(id) is int or (type(id) is float and id.is_integer()):
        return str(int(id))
    return ids.with_plain_spaces(id) if type(id) is str else id


def _along(labels: Labels, paths: Labels) -> list[Any] | None:
    """As `Labels.along`, where 7 and 7.0 are two spellings of one value."""
    values = labels.along(paths)
    if values is None and Untyped in map(type, labels.values):
        first: dict[Any, Any] = {}
        spellings = map(first.setdefault, _typed(labels.values), labels.values, strict=True)
        return labels.renamed(spellings).along(paths)
    return values


def _extend(column: list[Any], slots: list[int], values: list[Any]) -> bool:
    """Add the values of new slots, and say whether the others are as they were."""
    for slot, value in zip(slots, values, strict=True):
        if slot == len(column):
            column.append(value)
        elif column[slot] != value:
            earlier, later = _typed([column[slot], value])
            if earlier != later:
                return False
    return True


def _typed(values: list[Any]) -> list[Any]:
    texts = list({value for value in values if type(value) is Untyped})
    typed = dict(zip(texts, attributes_of_text(list(map(str, texts))), strict=True))
    return [typed[value] if type(value) is Untyped else value for value in values]
