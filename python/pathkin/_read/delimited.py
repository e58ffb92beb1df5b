"""CSV and its kin, and GeoLife's .plt. The crate reads all files of one header as one table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats
from pathkin._formulas import unescape
from pathkin._job import start_job
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import Columns, Options
from pathkin._read.labels import Labels
from pathkin._read.lines import take_table
from pathkin._read.rows import NoPoints, Rows, naming
from pathkin._read.source import Times
from pathkin._read.space import wants_elevation
from pathkin._read.tracks import refuse_columns
from pathkin._read.values import Untyped, attributes_of_text, ids_of_text

_PLT_TITLES = (b"geolife", b"oziexplorer track")
# The last two are the days again, as a date and a time.
_PLT_FIELDS = ("lat", "lon", "", "altitude", "days", "", "")
_PLT_HEADER_LINES = 6
_PLT_DAYS_BEFORE_1970 = 25_569
_PLT_NO_ALTITUDE = -777
_METRES_A_FOOT = 0.3048


class TextTable(ArrayTable):
    """The columns that the crate has read: numbers and times, or else the text of each path."""

    def __init__(self, found: dict[str, Any], options: Options) -> None:
        super().__init__({}, options)
        self.names, self._times = list(map(unescape, found["names"])), found["times"]
        self.rows_before = found["rows_before"]
        self._numbers: dict[int, Floats] = dict(found["numbers"])
        self._texts = {
            column: Labels(values, groups, lengths)
            for groups, lengths, columns in found["labels"]
            for column, values in columns.items()
        }

    def numbers(self, column: int) -> Floats:
        return self._numbers[column] if column in self._numbers else super().numbers(column)

    def times(self, columns: Sequence[int]) -> Times:
        return self._as_times(*self._times) if self._times else super().times(columns)

    def labels(self, column: int, rows: int | None = None) -> Labels:
        return self._texts[column].renamed(ids_of_text(self._texts[column].values))

    def attribute(self, column: int, ids: Labels | None = None) -> Labels | None:
        texts = self._texts.get(column)
        if texts and self._options.portion:
            return replace(texts, values=list(map(Untyped, texts.values)))
        return texts and replace(texts, values=attributes_of_text(texts.values))

    def cells(self, column: int) -> list[Any]:
        return [text or None for text in self._texts[column].each()]

    def _array(self, column: int, rows: int | None = None) -> AnyArray:
        return np.array(self._texts[column].head(rows).each(), object)


def read_delimited(
    files: Sequence[str], options: Options, names: Sequence[str], empty: list[NoPoints]
) -> Iterator[Rows]:
    """A row is a point or a line."""
    with start_job(None, False) as job:
        reader = _core.TextReader(files, options, job)
        while found := reader.next(options.portion, job):
            columns = Columns(*found["roles"])
            numbers, sizes = zip(*found["files"], strict=True)
            # Lines are numbered file by file, so a portion must not run on into the next file.
            if columns.geometry is not None and len(files if options.portion else numbers) > 1:
                for at in range(numbers[0], len(files)) if options.portion else numbers:
                    yield from read_delimited([files[at]], options, [names[at]], empty)
                if options.portion:
                    return
                continue
            own = Labels.of_runs([names[at] for at in numbers], sizes)
            with naming(files[numbers[0]], empty):
                rows = take_table(table := TextTable(found, options), columns, options, own)
                sizes = sizes if columns.geometry is None else (rows.ids.row_count,)
                sources = Labels.of_runs([files[at] for at in numbers], sizes)
                yield replace(rows, files=sources, rows_before=table.rows_before)


def read_geolife(
    files: Sequence[str], options: Options, names: Sequence[str], empty: list[NoPoints]
) -> Iterator[Rows]:
    """One path a file."""
    refuse_columns(options, ".plt")
    for file in files:
        with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            title = stream.read(40).lstrip(b"\xef\xbb\xbf\r\n ").lower()
        if title and not title.startswith(_PLT_TITLES):
            raise ValueError(f"{file}: a .plt file has six header lines, from 'Geolife trajectory'")
    layout: Any = {"names": _PLT_FIELDS, "skip": _PLT_HEADER_LINES, "id": False}
    layout["altitude"] = "altitude" if wants_elevation(options) else None
    options = replace(options, **layout, t=options.t is not False and "days", ticks_a_second=1)
    for rows in read_delimited(files, options, names, empty):
        if (times := rows.times) is not None:
            # The days have ten decimals, so the seconds are good to a millisecond.
            times -= _PLT_DAYS_BEFORE_1970
            np.round(np.multiply(times, 86_400, out=times), 3, out=times)
        for feet in rows.axes[2:]:
            feet[:] = np.where(feet == _PLT_NO_ALTITUDE, np.nan, feet * _METRES_A_FOOT)
        yield replace(rows, dated=times is not None, attributes={})
