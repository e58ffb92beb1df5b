"""Columns of labels, held as each distinct value once and a code for each row."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pathkin._arrays import AnyArray, Indices

_LEAST_STEP = 1 << 16


@dataclass(frozen=True)
class Labels:
    """Row `i` has the label `values[codes[i]]`. A missing label is None.

    With `lengths`, each of `heads` is the code of a run of that many rows, one or more.
    """

    values: list[Any]
    heads: Indices
    lengths: Indices | None = None

    @cached_property
    def codes(self) -> Indices:
        """One a row. Making them takes as long as reading a column, so runs do where they can."""
        return self.heads if self.lengths is None else np.repeat(self.heads, self.lengths)

    @property
    def row_count(self) -> int:
        return len(self.heads) if self.lengths is None else int(self.lengths.sum())

    @classmethod
    def of_numbers(cls, numbers: AnyArray) -> Labels:
        """Label each row with its number, which may be masked or NaN."""
        plain = np.asarray(numbers)
        starts = _long_run_starts(plain)
        distinct, codes = _unique(plain if starts is None else plain[starts])
        values = [value if value == value else None for value in distinct.tolist()]
        labels = cls(values, codes, None if starts is None else np.diff(starts, append=len(plain)))
        if hasattr(numbers, "mask") and numbers.mask.any():
            return cls([*values, None], np.where(numbers.mask, len(values), labels.codes))
        return labels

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
        return cls(heads.values, heads.codes, np.diff(starts, append=len(values)))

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
        return Labels(new.values, self.heads if unmerged else new.codes[self.heads], self.lengths)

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
        return absent[self.codes] if absent.any() else np.zeros(self.row_count, bool)

    def take(self, rows: AnyArray) -> Labels:
        """Some of the rows."""
        return Labels(self.values, self.codes[rows])

    def each(self) -> list[Any]:
        """The label of every row."""
        return [self.values[code] for code in self.codes.tolist()]

    def in_order(self) -> list[Any]:
        """The labels that occur, in order of first appearance."""
        starts = _long_run_starts(self.heads)
        heads = self.heads if starts is None else self.heads[starts]
        first = np.full(len(self.values), len(heads))
        # Interleaved paths have often all appeared long before the last row.
        step = max(len(self.values), _LEAST_STEP)
        for start in range(0, len(heads), step):
            block = heads[start : start + step]
            np.minimum.at(first, block, np.arange(start, start + len(block)))
            if first.max() < len(heads):
                break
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
            places = (
                np.subtract(numbers, low, dtype=np.intp) if low else np.asarray(numbers, np.intp)
            )
            occurs = np.bincount(places) > 0
            codes = places if occurs.all() else (np.cumsum(occurs) - 1)[places]
            return np.flatnonzero(occurs) + low, codes
    return np.unique(numbers, return_inverse=True)
