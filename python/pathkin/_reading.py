"""`pathkin.read`. The readers themselves are imported on first use."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from pathkin._trajectories import Trajectories

if TYPE_CHECKING:
    from pathkin._read.columns import ColumnNames
    from pathkin._read.names import FileName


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
    altitude: str | Literal[False] | None = None,
    altitude_scale: float = 1,
    geometry: str | None = None,
    layer: str | None = None,
    geographic: bool | None = None,
    time_format: str | None = None,
    decimal_comma: bool | None = None,
    names: Sequence[str] | None = None,
    skip: int | None = None,
    per_file: bool | None = None,
) -> Trajectories:
    """Read tables (CSV, TSV, Parquet, JSON), GPS logs, geometry files, or a zip archive of them.

    Columns that are not named here are found by their usual names. Rows with no position are left
    out and counted in one warning. Whatever could be read in two ways is a `ValueError`.

    Args:
        path_or_paths: A local file or folder, a pattern such as "trips/*.csv", or a list of them.
        id: The column that tells paths apart, or several to join with "/". With False, each file is
            one path.
        t: The column of times, or a date and a time column. With False, points keep the order of
            their rows.
        x, y, z: The columns of planar coordinates. If x or y is named, z is used only if it is
            named too.
        lon, lat: The columns of coordinates in degrees.
        altitude: A column of altitudes, or "z" for those of geometries and GPS logs. Points then
            become metres from the centre of the Earth. With False, the z of projected lines is
            ignored.
        altitude_scale: How many metres a unit of the altitude counts for, such as 0.3048 for feet.
        geometry: A column of whole lines or points, as JSON, WKT, WKB or lists.
        layer: The layer of a GeoPackage that has several, or "routes" for those of a GPX file.
        geographic: Whether the coordinates are degrees; by default, as their names, their reference
            system or their numbers say. True turns projected geometries into degrees.
        time_format: A `strptime` format, for times that are ambiguous or unusual.
        decimal_comma: Whether the decimal mark is a comma. Needed only if no value settles it.
        names: The names of the columns of a text table that has no header.
        skip: The number of lines to pass over at the top of each text table.
        per_file: Whether one id in two files means two paths, named "file/id", or one. By default
            it is one if the files follow each other in time, and otherwise an error.
    """
    from pathkin._read.columns import Options, check_flag
    from pathkin._read.files import read_files
    from pathkin._read.names import find_files

    check_flag("per_file", per_file)
    options = Options(
        id=id,
        t=t,
        x=x,
        y=y,
        z=z,
        lon=lon,
        lat=lat,
        altitude=altitude,
        altitude_scale=altitude_scale,
        geometry=geometry,
        layer=layer,
        geographic=geographic,
        time_format=time_format,
        decimal_comma=decimal_comma,
        names=names,
        skip=skip,
    )
    return Trajectories._from_found(read_files(find_files(path_or_paths), options, per_file))
