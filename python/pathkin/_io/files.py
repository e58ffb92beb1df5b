"""Reading trajectories from files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pathkin._io.columns import ColumnNames, Columns, Options, find_columns
from pathkin._io.database import Database, connect, file_literal
from pathkin._io.labels import Labels
from pathkin._io.rows import NoPoints, Rows, fit_int64, group, take_rows
from pathkin._io.sql_table import SqlTable
from pathkin._trajectories import Trajectories

FileName: TypeAlias = str | os.PathLike[str]

_PARQUET = (".parquet", ".pq")
_TEXT = tuple(kind + gz for kind in (".csv", ".tsv", ".txt") for gz in ("", ".gz"))
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def read(
    path_or_paths: FileName | Iterable[FileName],
    *,
    id: ColumnNames = None,
    t: ColumnNames = None,
    x: str | None = None,
    y: str | None = None,
    z: str | None = None,
    lon: str | None = None,
    lat: str | None = None,
    geographic: bool | None = None,
    time_format: str | None = None,
    decimal_comma: bool = False,
    per_file: bool | None = None,
) -> Trajectories:
    """Read CSV, TSV (also gzipped) or Parquet files with one row a point.

    Columns that are not named here are found by their usual names. Rows with no position are left
    out and counted in one warning. Whatever could be read in two ways is a `ValueError`.

    Args:
        path_or_paths: A local file, a pattern such as "trips/*.csv", or a list of them.
        id: The column that tells paths apart, or several to join with "/". False: a file is a path.
        t: The column of times, or a date and a time column. False: keep the order of the rows.
        x, y, z: Planar coordinates. If x or y is named, z is used only if it is named too.
        lon, lat: Coordinates in degrees.
        geographic: Whether the coordinates are degrees; by default, if they are lon and lat.
        time_format: A `strptime` format, for times that are ambiguous or unusual.
        decimal_comma: Read 1,234 as a little over one. Needed only if no value settles it.
        per_file: Whether one id in two files means two paths, named "file/id", or one. By default
            it is one if the files follow each other in time, and otherwise an error.
    """
    options = Options(
        id=id,
        t=t,
        x=x,
        y=y,
        z=z,
        lon=lon,
        lat=lat,
        geographic=geographic,
        time_format=time_format,
        decimal_comma=decimal_comma,
    )
    parts, empty = _read_each(find_files(path_or_paths), options, bool(per_file))
    if not parts:
        raise ValueError(str(empty[0]))
    if any(not _is_parquet(file) for file in parts):
        parts = _with_integer_ids(parts)
    rows = _concatenate(parts)
    if per_file is None and len(parts) > 1:
        _refuse_clashing_ids(parts, rows)
    left_out = rows.rows_left_out + sum(error.rows for error in empty)
    return group(replace(rows, rows_left_out=left_out), stacklevel=2, empty_files=len(empty))


def find_files(path_or_paths: FileName | Iterable[FileName]) -> list[Path]:
    """The files that names and patterns stand for. A name that exists is never a pattern."""
    one = isinstance(path_or_paths, str | os.PathLike)
    if hasattr(path_or_paths, "columns"):
        raise TypeError("read takes file names; for a data frame, use Trajectories.from_frame(df)")
    names: Any = [path_or_paths] if one else path_or_paths
    files: dict[Path, Path] = {}
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise TypeError(f"expected a file name, not {type(name).__name__}")
        path = Path(name) if Path(name).exists() else Path(os.path.expanduser(name))  # noqa: PTH111
        if not path.exists() and "://" in str(name):
            raise ValueError(f"{name}: only local files are read; download it first")
        found = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        if not found:
            raise FileNotFoundError(f"{name}: there is no such file")
        for file in map(Path, sorted(found)):
            if file.is_dir():
                raise ValueError(f"{file} is a folder: name its files, as in '{file / '*.csv'}'")
            if not file.is_file() or not file.name.lower().endswith(_TEXT + _PARQUET):
                raise ValueError(
                    f"{file}: expected a .csv, .tsv or .txt file (also with .gz) or a .parquet file"
                )
            files.setdefault(file.resolve(), file)
    if not files:
        raise ValueError("there are no files to read")
    return list(files.values())


def _read_each(
    files: Sequence[Path], options: Options, per_file: bool
) -> tuple[dict[Path, Rows], list[NoPoints]]:
    """The rows of the files that have points, and why the others have none."""
    parts, empty = {}, []
    with connect() as shared:
        for file, name in zip(files, _short_names(files), strict=True):
            try:
                with connect(shared) as database:
                    table, columns = _open(database, file, options)
                    rows = take_rows(table, columns, options, name)
                parts[file] = _prefixed(rows, name) if per_file and columns.id else rows
            except NoPoints as error:
                empty.append(NoPoints(f"{file}: {error}", error.rows))
            except ValueError as error:
                raise ValueError(f"{file}: {error}") from error.__cause__
    return parts, empty


def _is_parquet(file: Path) -> bool:
    return file.name.lower().endswith(_PARQUET)


def _open(database: Database, file: Path, options: Options) -> tuple[SqlTable, Columns]:
    if not _is_parquet(file):
        from pathkin._io.delimited import open_delimited

        return open_delimited(database, file, options)
    source = f"read_parquet({file_literal(file)}, hive_partitioning = false)"
    names = [name for name, *_ in database.execute(f"FROM {source} LIMIT 0").description]
    columns = find_columns(names, options)
    positions = ", ".join(f"c{i}" for i in range(len(names)))
    database.execute(f"CREATE TEMP VIEW points({positions}) AS FROM {source}")
    return SqlTable(database, names, columns, options), columns


def _short_names(files: Sequence[Path]) -> list[str]:
    """Names without folder and extension if those differ, and otherwise the paths as given."""
    stems = [Path(re.sub(r"(?i)\.gz$", "", file.name)).stem for file in files]
    return stems if len(set(stems)) == len(stems) else [str(file) for file in files]


def _prefixed(rows: Rows, name: str) -> Rows:
    return rows.renamed(lambda id: f"{name}/{id}")


def _with_integer_ids(parts: dict[Path, Rows]) -> dict[Path, Rows]:
    """Text has no types: ids become integers if all of them would be written back the same."""
    ids = [str(id) for rows in parts.values() for id in rows.ids.values if id is not None]
    whole = all(map(_PLAIN_INTEGER.fullmatch, ids)) and fit_int64(list(map(int, ids)))
    return {file: rows.renamed(int if whole else str) for file, rows in parts.items()}


def _concatenate(parts: dict[Path, Rows]) -> Rows:
    def kind(rows: Rows) -> str:
        space = "geographic" if rows.geographic else f"{len(rows.axes)}-D planar"
        return f"{space} points with{'out' if rows.times is None else ''} times"

    (first_file, first), *others = parts.items()
    if not others:
        return first
    for file, rows in others:
        if kind(rows) != kind(first):
            raise ValueError(f"{first_file} has {kind(first)}, but {file} has {kind(rows)}")
    every = list(parts.values())
    times = [rows.times for rows in every if rows.times is not None]
    return Rows(
        Labels.concatenate([rows.ids for rows in every]),
        [np.concatenate(axis) for axis in zip(*(rows.axes for rows in every), strict=True)],
        np.concatenate(times) if times else None,
        first.geographic,
        sum(rows.rows_left_out for rows in every),
    )


def _refuse_clashing_ids(parts: dict[Path, Rows], rows: Rows) -> None:
    """An id may go on in another file, but files that each count from 1 must not be mixed up."""
    files = list(parts)
    owners = np.repeat(np.arange(len(files)), [len(part.ids.codes) for part in parts.values()])
    stays = Labels.of_numbers(rows.ids.codes * len(files) + owners)
    ids, owners = np.divmod(stays.values, len(files))
    start, end = np.full(len(ids), np.inf), np.full(len(ids), -np.inf)
    np.minimum.at(start, stays.codes, -np.inf if rows.times is None else rows.times)
    np.maximum.at(end, stays.codes, np.inf if rows.times is None else rows.times)
    order = np.lexsort((start, ids))
    earlier, later = order[:-1], order[1:]
    overlap = (start[later] < end[earlier]) | (start[later] == start[earlier])
    clashes = (ids[earlier] == ids[later]) & overlap
    if clashes.any():
        a, b = earlier[clashes.argmax()], later[clashes.argmax()]
        raise ValueError(
            f"the id {rows.ids.values[ids[a]]!r} is in both {files[owners[a]]} and "
            f"{files[owners[b]]}, and no times show that one goes on from the other: keep them "
            "apart with per_file=True (--per-file), or join them with per_file=False (--join-files)"
        )
