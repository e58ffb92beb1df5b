"""The logs of GPS receivers: GPX and TCX."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pathkin import _core
from pathkin._job import start_job
from pathkin._read.columns import Options
from pathkin._read.lines import are_names, line_rows
from pathkin._read.notice import Notice
from pathkin._read.rows import NoPoints, Rows
from pathkin._read.space import Placed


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
    rows.notices[Notice.ROUTE] = found["skipped"]
    id = f"the {'names' if named else 'numbers'} of the tracks"
    roles = {"id": id, "t": "<time>", "points": "lon, lat"}
    return replace(
        rows, roles=roles, local_ids=True, dated=True, zone="UTC" if found["zoned"] else None
    )


def refuse_columns(options: Options, kind: str) -> None:
    """For formats whose fields have fixed meanings."""
    for role in ("id", "t", "x", "y", "z", "lon", "lat", "geometry"):
        if getattr(options, role) not in (None, False):
            raise ValueError(f"a {kind} file has no columns to choose, so {role} cannot be given")
