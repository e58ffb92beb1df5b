"""The logs of GPS receivers: GPX, TCX and GeoLife's .plt."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._job import start_job
from pathkin._read.columns import Options
from pathkin._read.gzipped import opened
from pathkin._read.lines import are_names, line_rows
from pathkin._read.notice import Left
from pathkin._read.rows import NoPoints, Rows
from pathkin._read.space import Placed

_PLT_TITLES = ("geolife", "oziexplorer track")
_PLT_HEADER_LINES = 6
_PLT_DAYS_BEFORE_1970 = 25_569


def parse(files: Sequence[Path], format: str) -> dict[str, Any]:
    """The tracks of GPX, TCX or KML files, one after another."""
    with start_job(None, False) as job:
        return _core.read_tracks(files, format, job)


def read_gpx(file: Path, options: Options, _name: str) -> Rows:
    """One path a track, or a route if there is no track."""
    if options.layer not in (None, "tracks", "routes"):
        raise ValueError(f"the layer of a GPX file is 'tracks' or 'routes', not {options.layer!r}")
    refuse_columns(options, "GPX")
    return _take(parse([file], f"gpx_{options.layer}" if options.layer else "gpx"), options)


def read_tcx(file: Path, options: Options, _name: str) -> Rows:
    """One path an activity or a course."""
    refuse_columns(options, "TCX")
    return _take(parse([file], "tcx"), options)


def _take(found: dict[str, Any], options: Options) -> Rows:
    if not found["lengths"].any():
        raise NoPoints(f"there are no points in {options.layer or 'tracks or routes'}")
    placed = Placed(found["axes"][:2], options.geographic is not False)
    times = None if options.t is False else found["times"]
    names = [each.get("name") for each in found["properties"]]
    named = options.id is None and are_names(names)
    rows = line_rows(names if named else range(len(names)), found["lengths"], placed, times)
    rows.left[Left.ROUTE] = found["skipped"]
    id = f"the {'names' if named else 'numbers'} of the tracks"
    roles = {"id": id, "t": "<time>", "points": "lon, lat"}
    return replace(rows, roles=roles, local_ids=True, zoned=found["zoned"])


def read_geolife(file: Path, options: Options, name: str) -> Rows:
    """One path a file. There are thousands of them, so NumPy's lighter reader is used."""
    refuse_columns(options, ".plt")
    # The last field is asked for so that a row that was cut short is noticed.
    fields = np.dtype([("lat", float), ("lon", float), ("days", float), ("clock", "U1")])
    with opened(file, "rt", encoding="utf-8-sig") as stream:
        lines = list(filter(str.strip, stream))
    if not lines:
        raise NoPoints("the file is empty")
    if not lines[0].lower().startswith(_PLT_TITLES):
        raise ValueError("a .plt file begins with 'Geolife trajectory' and five more header lines")
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = np.loadtxt(
                lines[_PLT_HEADER_LINES:], fields, None, ",", usecols=(0, 1, 4, 6), ndmin=1
            )
    except ValueError as error:
        raise ValueError(f"a row is not lat,lon,0,altitude,days,date,time: {error}") from error
    # The days have ten decimals, so the seconds are good to a millisecond.
    times = np.round((table["days"] - _PLT_DAYS_BEFORE_1970) * 86_400, 3)
    placed = Placed([table["lon"].copy(), table["lat"].copy()], options.geographic is not False)
    rows = line_rows([name], np.array([len(table)]), placed, None if options.t is False else times)
    return replace(rows, roles={"t": "field 5", "points": "fields 2 and 1"})


def refuse_columns(options: Options, kind: str) -> None:
    """For formats whose fields have fixed meanings."""
    for role in ("id", "t", "x", "y", "z", "lon", "lat", "geometry"):
        if getattr(options, role) not in (None, False):
            raise ValueError(f"a {kind} file has no columns to choose, so {role} cannot be given")
