"""Results as data frames and as table files."""

from __future__ import annotations

import csv
import gzip
import io
import re
import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from pathkin._arrays import AnyArray
from pathkin._database import connect, literal
from pathkin._write import geojson
from pathkin._write.atomic import check_writable, replacing

if TYPE_CHECKING:
    from pathkin._trajectories import Trajectories

_BACKENDS = ("pandas", "polars", "pyarrow")
_FORMATS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
_ROWS_AT_ONCE = 65_536
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def make_frame(columns: Mapping[str, AnyArray], backend: str | None = None) -> Any:
    """A pandas, Polars or pyarrow table; by default, of the first that is installed."""
    if backend is not None and backend not in _BACKENDS:
        raise ValueError(f"backend must be 'pandas', 'polars' or 'pyarrow', not {backend!r}")
    wanted = _BACKENDS if backend is None else (backend,)
    backend = next((name for name in wanted if sys.modules.get(name) or find_spec(name)), None)
    if backend is None:
        raise ImportError(
            f"a data frame needs {' or '.join(wanted)}: run `pip install {wanted[0]}`"
        )
    library = import_module(backend)
    if backend == "pandas":
        return library.DataFrame(dict(columns))
    typed = {name: _of_one_type(column) for name, column in columns.items()}
    return library.DataFrame(typed) if backend == "polars" else library.table(typed)


def check_table_path(path: Path | None, *, or_geojson: bool = False) -> None:
    """Refuse, before any work, a path that `write_table` or `write_paths` could not write."""
    if path is None:
        return
    formats = _FORMATS + (geojson.ENDINGS if or_geojson else ())
    if not path.name.lower().endswith(formats):
        raise ValueError(f"cannot write {path}: the name must end in one of {', '.join(formats)}")
    check_writable(path)


def write_table(columns: Mapping[str, AnyArray], path: Path | None) -> None:
    """Write in the format that the extension names, or as CSV to standard output."""
    check_table_path(path)
    if path is None:
        _write_text(columns, sys.stdout, ",")
        return
    name = path.name.lower()
    with replacing(path) as draft:
        if name.endswith(".parquet"):
            _write_parquet(columns, draft)
            return
        with draft.open("wb") as file:
            # With no name and no date in the gzip header, equal tables give equal files.
            stream = gzip.GzipFile("", "wb", 6, file, mtime=0) if name.endswith(".gz") else file
            with io.TextIOWrapper(stream, "utf-8", newline="") as text:
                _write_text(columns, text, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",")


def write_paths(
    columns: Mapping[str, AnyArray], paths: Trajectories | None, path: Path | None
) -> None:
    """Write a table with one row a path; as GeoJSON, each row has its path as the geometry."""
    check_table_path(path, or_geojson=True)
    if path is None or not path.name.lower().endswith(geojson.ENDINGS):
        write_table(columns, path)
    elif paths is None:
        raise ValueError(f"cannot write {path}: GeoJSON needs paths, and this result has none")
    else:
        geojson.save(geojson.line_features(paths.points, paths.lengths, columns, paths), path)


def _write_text(columns: Mapping[str, AnyArray], out: TextIO, separator: str) -> None:
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    quoting_writer = csv.writer(out, writer.dialect, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    for start in range(0, max(map(len, columns.values())), _ROWS_AT_ONCE):
        cells = [_cells(column[start : start + _ROWS_AT_ONCE]) for column in columns.values()]
        # Before Python 3.13, csv leaves a lone carriage return unquoted, and so splits the row.
        has_return = any("\r" in "".join(c) for c in cells if c and isinstance(c[0], str))
        (quoting_writer if has_return else writer).writerows(zip(*cells, strict=True))


def _cells(column: AnyArray) -> list[Any]:
    if column.dtype.kind == "b":
        column = np.where(column, "true", "false")
    elif column.dtype.kind not in "iuf":
        return [_inert("" if value is None else str(value)) for value in column]
    return list(column.tolist())


def _inert(text: str) -> str:
    """Text that a spreadsheet would run gets the apostrophe that marks it as text."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _write_parquet(columns: Mapping[str, AnyArray], path: Path) -> None:
    with connect(sum(column.nbytes for column in columns.values())) as database:
        arrays = {
            name: np.ascontiguousarray(column)
            if column.dtype.kind in "biufM"
            else np.array([str(value) for value in column], object)
            for name, column in columns.items()
        }
        database.register("result", arrays)
        target = literal(str(path.absolute()))
        database.rows(f"COPY result TO {target} (FORMAT parquet, USE_TMP_FILE false)")


def _of_one_type(column: AnyArray) -> AnyArray | list[Any]:
    """An Arrow column has one type, so labels of mixed types become text."""
    if column.dtype != object:
        return column
    values = list(column)
    kinds = set(map(type, values))
    is_plain = len(kinds) == 1 and not kinds & {int, tuple}
    return values if is_plain else [str(value) for value in values]
