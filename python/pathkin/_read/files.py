"""The rows of one file or many, whatever their format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pathkin._read import delimited, features, fit, kml, layers, parquet, tracks
from pathkin._read.columns import Options
from pathkin._read.labels import Labels
from pathkin._read.names import format_of, short_names
from pathkin._read.notice import Left
from pathkin._read.rows import NoPoints, Rows, fit_int64
from pathkin._read.spelling import PLAIN_INTEGER


def read_rows(files: Sequence[Path], options: Options, per_file: bool | None) -> Rows:
    """The points of all files, not yet grouped."""
    parts, empty = _read_each(files, options, bool(per_file))
    if not parts:
        raise ValueError(str(empty[0]))
    if any(format_of(file) == "text" for file in parts):
        parts = _with_integer_ids(parts)
    rows = _concatenate(parts)
    if per_file is None and len(parts) > 1:
        _refuse_clashing_ids(parts, rows)
    rows.left.update({Left.ROW: sum(error.rows for error in empty), Left.FILE: len(empty)})
    return rows


def _read_each(
    files: Sequence[Path], options: Options, per_file: bool
) -> tuple[dict[Path, Rows], list[NoPoints]]:
    """The rows of the files that have points, and why the others have none."""
    parts, empty = {}, []
    for file, name in zip(files, short_names(files), strict=True):
        try:
            rows = _reader(file, options)(file, options, name)
        except NoPoints as error:
            empty.append(NoPoints(f"{file}: {error}", error.rows))
            continue
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from error.__cause__
        if (rows.local_ids and len(files) > 1) or (per_file and "id" in rows.roles):
            rows = _named_after(rows, name)
        parts[file] = rows
    return parts, empty


def _reader(file: Path, options: Options) -> Callable[[Path, Options, str], Rows]:
    kind = format_of(file)
    if kind is None:
        raise ValueError("this is a saved index: open it with VPTree.load or `pathkin search`")
    if options.layer is not None and kind not in ("gpx", "layers"):
        raise ValueError("only a GeoPackage or a GPX file has layers to choose from")
    return {
        "text": delimited.read_delimited,
        "parquet": parquet.read_parquet,
        "gpx": tracks.read_gpx,
        "tcx": tracks.read_tcx,
        "fit": fit.read_fit,
        "kml": kml.read_kml,
        "geolife": tracks.read_geolife,
        "geojson": features.read_geojson,
        "layers": layers.read_layer,
    }[kind]


def _named_after(rows: Rows, name: str) -> Rows:
    is_whole_file = rows.local_ids and len(rows.ids.values) == 1
    roles = {**rows.roles, "id": f"the name of the file, and {rows.roles['id']}"}
    return replace(rows.renamed(lambda id: name if is_whole_file else f"{name}/{id}"), roles=roles)


def _with_integer_ids(parts: dict[Path, Rows]) -> dict[Path, Rows]:
    """Text has no types: ids become integers if all of them would be written back the same."""
    if all(fit_int64(rows.ids.values) for rows in parts.values()):
        return parts
    ids = [str(id) for rows in parts.values() for id in rows.ids.values if id is not None]
    whole = all(map(PLAIN_INTEGER.fullmatch, ids)) and fit_int64(list(map(int, ids)))
    return {file: rows.renamed(int if whole else str) for file, rows in parts.items()}


def _concatenate(parts: dict[Path, Rows]) -> Rows:
    def space(rows: Rows) -> str:
        plane = f"{len(rows.axes)}-D planar points" + (f" in {rows.crs[:60]}" if rows.crs else "")
        return "geographic points" if rows.geographic else plane

    (first_file, first), *others = parts.items()
    if not others:
        return first
    for file, rows in others:
        if (space(rows), rows.crs) != (space(first), first.crs):
            advice = ": pass geographic=True (--geographic)" if rows.crs or first.crs else ""
            raise ValueError(
                f"{first_file} has {space(first)}, but {file} has {space(rows)}{advice}"
            )
    every = list(parts.values())
    left: Counter[Left] = Counter()
    for rows in every:
        left.update(rows.left)
    times = [rows.times for rows in every if rows.times is not None]
    untimed = {file: rows for file, rows in parts.items() if rows.times is None}
    if times and untimed:
        for file, rows in parts.items():
            if file not in untimed and not rows.in_order:
                raise ValueError(
                    f"{file} has times, but {next(iter(untimed))} has none: keep the order of "
                    "the rows in all files with t=False (--no-t)"
                )
        for rows in untimed.values():
            left[Left.UNTIMED] += 0 if rows.left[Left.UNTIMED] else rows.ids.row_count
    return replace(
        first,
        ids=Labels.concatenate([rows.ids for rows in every]),
        axes=[np.concatenate(axis) for axis in zip(*(rows.axes for rows in every), strict=True)],
        times=None if untimed else np.concatenate(times),
        left=left,
        zoned=any(rows.zoned for rows in every),
    )


def _refuse_clashing_ids(parts: dict[Path, Rows], rows: Rows) -> None:
    """An id may go on in another file, but files that each count from 1 must not be mixed up."""
    files = list(parts)
    owners = np.repeat(np.arange(len(files)), [part.ids.row_count for part in parts.values()])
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
