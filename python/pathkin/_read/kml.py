"""Google Earth's KML, and KMZ, which is a zip archive with a KML file in it."""

from __future__ import annotations

import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

from pathkin._read.columns import Options
from pathkin._read.lines import GEOMETRY, as_columns, take_features
from pathkin._read.notice import Notice
from pathkin._read.rows import Rows
from pathkin._read.shapes import Shapes
from pathkin._read.tracks import parse
from pathkin._reference import LON_LAT, Reference


def read_kml(file: Path, options: Options, name: str) -> Rows:
    """Each placemark is a feature, whose extended data are its properties."""
    found = _parse_kmz(file) if file.suffix.lower() == ".kmz" else parse([file], "kml")
    lengths, is_point, times = found["lengths"], found["is_point"], found["times"]
    columns: dict[str, Any] = as_columns(found["properties"])
    if is_point[lengths > 0].all():
        dates = Reference(dated=True).as_given(times)
        columns.setdefault("timestamp", dates[lengths.cumsum() - 1] if len(dates) else [])
    columns[GEOMETRY] = Shapes(lengths, found["axes"], is_point, times=times)
    rows = take_features(columns, None, LON_LAT, options, name)
    rows.notices[Notice.POLYGON] = found["skipped"]
    return replace(rows, zone="UTC" if found["zoned"] else None)


def _parse_kmz(file: Path) -> dict[str, Any]:
    """The document is the first KML file in the archive."""
    try:
        with ZipFile(file) as archive, TemporaryDirectory() as folder:
            first = next(name for name in archive.namelist() if name.lower().endswith(".kml"))
            return parse([Path(archive.extract(first, folder))], "kml")
    except (BadZipFile, zlib.error, StopIteration) as error:
        raise ValueError(f"this is not a whole archive with a KML file in it: {error}") from error
