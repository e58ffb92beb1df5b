"""Columns of labels, held as each distinct value once and a code for each row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Indices


@dataclass(frozen=True)
class Labels:
    """Row `i` has the label `values[codes[i]]`. A missing label is None."""

    values: list[Any]
    codes: Indices

    @classmethod
    def of_numbers(cls, numbers: AnyArray) -> Labels:
        """Label each row with its number, which may be masked or NaN."""
        plain = np.asarray(numbers)
        starts = _long_run_starts(plain)
        distinct, codes = _unique(plain if starts is None else plain[starts])
        if starts is not None:
            codes = np.repeat(codes, np.diff(starts, append=len(plain)))
        values = [value if value == value else None for value in distinct.tolist()]
        if hasattr(numbers, "mask") and numbers.mask.any():
            codes[numbers.mask] = len(values)
            values.append(None)
        return cls(values, codes)

    @classmethod
    def of_objects(cls, objects: Sequence[Any]) -> Labels:
        """Label each row with its own hashable value."""
        distinct = dict.fromkeys(objects)
        if len(distinct) == len(objects):
            return cls(list(distinct), np.arange(len(objects)))
        numbers = {value: code for code, value in enumerate(distinct)}
        codes = np.fromiter(map(numbers.__getitem__, objects), np.intp, len(objects))
        return cls(list(numbers), codes)

    @classmethod
    def of_array(cls, values: AnyArray) -> Labels:
        """Label each row with its value, of any type."""
        if values.dtype.kind in "biuf":
            return cls.of_numbers(values)
        try:
            starts = run_starts(values)
            heads = cls.of_objects(list(values[starts]))
        except (TypeError, ValueError):
            # Cells that hold lists or arrays can be told apart only by how they print.
            return cls.of_objects([str(value) for value in values])
        return cls(heads.values, np.repeat(heads.codes, np.diff(starts, append=len(values))))

    @classmethod
    def constant(cls, value: Any, rows: int) -> Labels:
        """One label for every row."""
        return cls([value], np.zeros(rows, np.intp))

    @classmethod
    def concatenate(cls, parts: Sequence[Labels]) -> Labels:
        """The rows of all parts, one after another."""
        if len(parts) == 1:
            return parts[0]
        offsets = np.cumsum([0] + [len(part.values) for part in parts])
        codes = np.concatenate([p.codes + at for p, at in zip(parts, offsets, strict=False)])
        return cls([], codes).renamed(value for part in parts for value in part.values)

    def renamed(self, values: Iterable[Any]) -> Labels:
        """The same rows with new values, of which equal ones merge."""
        new = Labels.of_objects(list(values))
        unmerged = len(new.values) == len(new.codes)
        return Labels(new.values, self.codes if unmerged else new.codes[self.codes])

    def joined(self, other: Labels, separator: str) -> Labels:
        """Each row's two labels as one text; missing if either is."""
        width = len(other.values)
        pairs = Labels.of_numbers(self.codes * width + other.codes)
        values = ((self.values[pair // width], other.values[pair % width]) for pair in pairs.values)
        return pairs.renamed(
            None if None in pair else separator.join(map(str, pair)) for pair in values
        )

    def missing(self) -> AnyArray:
        """Which rows have no label."""
        absent = np.array([value is None for value in self.values], bool)
        return absent[self.codes] if absent.any() else np.zeros(len(self.codes), bool)

    def take(self, rows: AnyArray) -> Labels:
        """Some of the rows."""
        return Labels(self.values, self.codes[rows])

    def each(self) -> list[Any]:
        """The label of every row."""
        return [self.values[code] for code in self.codes.tolist()]

    def in_order(self) -> list[Any]:
        """The labels that occur, in order of first appearance."""
        starts = _long_run_starts(self.codes)
        heads = self.codes if starts is None else self.codes[starts]
        first = np.full(len(self.values), len(heads))
        np.minimum.at(first, heads, np.arange(len(heads)))
        order = np.argsort(first)[: np.count_nonzero(first < len(heads))]
        return [self.values[code] for code in order.tolist()]


def run_starts(values: AnyArray) -> Indices:
    """Where each run of equal values begins. A path's rows mostly stand together."""
    return np.flatnonzero(
        np.concatenate([np.ones(values[:1].shape, bool), values[1:] != values[:-1]])
    )


def _long_run_starts(values: AnyArray) -> Indices | None:
    """`run_starts`, unless the runs are so short that working on them would save nothing."""
    changes = values[1:] != values[:-1]
    if 2 * np.count_nonzero(changes) >= len(changes):
        return None
    return np.concatenate([[0], np.flatnonzero(changes) + 1])


def _unique(numbers: AnyArray) -> tuple[AnyArray, Indices]:
    if numbers.dtype.kind == "i" and len(numbers):
        low, high = int(numbers.min()), int(numbers.max())
        # Small interleaved ids need no sort.
        if high - low < len(numbers):
            places = np.subtract(numbers, low, dtype=np.intp)
            occurs = np.bincount(places) > 0
            return np.flatnonzero(occurs) + low, (np.cumsum(occurs) - 1)[places]
    return np.unique(numbers, return_inverse=True)
