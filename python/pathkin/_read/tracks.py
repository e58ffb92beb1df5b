"""The logs of GPS receivers: GPX and GeoLife's .plt."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import Options
from pathkin._read.gzipped import opened
from pathkin._read.lines import are_names, line_rows
from pathkin._read.notice import Left
from pathkin._read.rows import NoPoints, Rows
from pathkin._read.space import Placed

_GPX_LAYERS = {"tracks": ("{*}trk", "{*}trkseg/{*}trkpt"), "routes": ("{*}rte", "{*}rtept")}

_PLT_TITLES = ("geolife", "oziexplorer track")
_PLT_HEADER_LINES = 6
_PLT_DAYS_BEFORE_1970 = 25_569


def read_gpx(file: Path, options: Options, _name: str) -> Rows:
    """One path a track, or a route if there is no track.

    GDAL is not used, as it reads lat="45,5" as 45 and lat="n/a" as 0 without a word.
    """
    _refuse_columns(options, "GPX")
    if options.layer not in (None, *_GPX_LAYERS):
        raise ValueError(f"the layer of a GPX file is 'tracks' or 'routes', not {options.layer!r}")
    try:
        with opened(file, "rb") as stream:
            # With a parser given, it is fed from Python, and so answers Ctrl-C.
            root = ElementTree.parse(stream, ElementTree.XMLParser()).getroot()
    except (ElementTree.ParseError, LookupError) as error:
        raise ValueError(f"this is not a whole GPX file: {error}") from error
    if root.tag.rpartition("}")[2] != "gpx":
        raise ValueError(f"this is not a GPX file: it begins with <{root.tag}>")
    layer = options.layer or ("routes" if root.find("{*}trk/*/{*}trkpt") is None else "tracks")
    line_tag, point_tag = _GPX_LAYERS[layer]
    lines = root.findall(line_tag)
    groups = [line.findall(point_tag) for line in lines]
    points = [point for group in groups for point in group]
    if not points:
        raise NoPoints(f"there are no points in {options.layer or 'tracks or routes'}")

    cells = {axis: [point.get(axis) for point in points] for axis in ("lon", "lat")}
    time_tag = f"{root.tag.removesuffix('gpx')}time"
    cells["time"] = [point.findtext(time_tag) for point in points]
    table = ArrayTable(cells, options)
    placed = Placed([table.numbers(0), table.numbers(1)], options.geographic is not False)
    times = None if options.t is False else table.seconds([2])
    names = [line.findtext("{*}name", "").strip() or None for line in lines]
    named = options.id is None and are_names(names)
    lengths = np.array(list(map(len, groups)))
    rows = line_rows(names if named else range(len(lines)), lengths, placed, times)
    if options.layer is None and layer == "tracks":
        rows.left[Left.ROUTE] = len(root.findall("{*}rte"))
    id = f"the {'names' if named else 'numbers'} of the {layer}"
    return replace(rows, roles={"id": id, "t": "<time>", "points": "lon, lat"}, local_ids=True)


def read_geolife(file: Path, options: Options, name: str) -> Rows:
    """One path a file. There are thousands of them, so NumPy's lighter reader is used."""
    _refuse_columns(options, ".plt")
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


def _refuse_columns(options: Options, kind: str) -> None:
    for role in ("id", "t", "x", "y", "z", "lon", "lat", "geometry"):
        if getattr(options, role) not in (None, False):
            raise ValueError(f"a {kind} file has no columns to choose, so {role} cannot be given")
