"""Reading trajectories from data frames and from other libraries' collections."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from pathkin._arrays import AnyArray
from pathkin._extras import require
from pathkin._foreign import is_geometry, is_moving
from pathkin._read import geoarrow
from pathkin._read.array_table import ArrayTable
from pathkin._read.columns import Options, find_columns
from pathkin._read.damage import as_damage
from pathkin._read.finish import Found, finish
from pathkin._read.labels import Labels
from pathkin._read.lines import take_table
from pathkin._read.rows import Rows


def read_frame(df: Any, **given: Any) -> Found:
    """The points of a frame, a collection of MovingPandas, or a sequence of shapely's lines."""
    options = Options(**given)
    if is_moving(df):
        df, options = _of_moving(getattr(df, "trajectories", [df]), options)
    elif isinstance(df, list | tuple) and df and all(map(is_moving, df)):
        df, options = _of_moving(df, options)
    if _is_arrow(df):
        return finish(_take_arrow(df, options, 0), options)
    geometry = None
    if hasattr(df, "geom_type") and hasattr(df, "to_frame"):
        df = df.to_frame("geometry").set_geometry("geometry")
    if _is_sequence_of_geometries(df):
        table = ArrayTable({"geometry": list(df)}, options, crs=getattr(df, "crs", None))
    else:
        table = _FrameTable(df, options)
        geometry = getattr(df, "active_geometry_name", None)
    columns = find_columns(table, options, geometry)
    if geometry is not None and columns.geometry is not None:
        table.crs = getattr(df[table.names[columns.geometry]], "crs", None)
    return finish(take_table(table, columns, options, 0), options)


def read_arrow(file: Path, options: Options, name: str) -> Rows:
    """An Arrow or Feather file, in which a row is a point or a line."""
    require("pyarrow", "geo")
    import pyarrow

    # From a stream, pyarrow would allocate whatever length a damaged file claims.
    content = file.read_bytes()
    open_table = pyarrow.ipc.open_file if content.startswith(b"ARROW1") else pyarrow.ipc.open_stream
    with as_damage("this is not a whole Arrow file"):
        table = open_table(content).read_all()
        table.validate(full=True)
    return _take_arrow(table, options, name)


def _is_arrow(df: Any) -> bool:
    """Whether `df` is in Arrow's form, and so may have a column of GeoArrow."""
    if nw.dependencies.is_polars_dataframe(df):
        return any(hasattr(dtype, "ext_name") for dtype in df.dtypes)
    is_bare = hasattr(df, "__arrow_c_stream__") and not hasattr(df, "shape")
    return nw.dependencies.is_pyarrow_table(df) or (is_bare and not hasattr(df, "columns"))


def _take_arrow(df: Any, options: Options, name: Any) -> Rows:
    require("pyarrow", "geo")
    import pyarrow

    arrow = df.to_arrow() if hasattr(df, "to_arrow") else pyarrow.table(df)
    table, encodings = _FrameTable(arrow, options), geoarrow.of_schema(arrow.schema)
    columns, shapes = find_columns(table, options, next(iter(encodings), None)), None
    if columns.geometry is not None and (own := table.names[columns.geometry]) in encodings:
        shapes = geoarrow.of_column(arrow[own], encodings[own])
    return take_table(table, columns, options, name, shapes)


def _is_sequence_of_geometries(items: Any) -> bool:
    is_sequence = isinstance(items, list | tuple) or getattr(items, "ndim", None) == 1
    return is_sequence and any(map(is_geometry, items))


def _of_moving(trajectories: Any, options: Options) -> tuple[Any, Options]:
    """One frame of points. The collection already knows its ids and times."""
    import pandas as pd

    if not trajectories:
        raise ValueError("the collection has no trajectory")
    frames = [each.to_point_gdf().rename_axis("index time") for each in trajectories]
    points = pd.concat(frames)
    # MovingPandas keeps the local clock, and its zone apart. A repeated hour is mended later.
    zone = getattr(trajectories[0], "df_orig_tz", None)
    if zone is not None and points.index.tz is None:
        summer = np.ones(len(points), bool)
        points = points.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward")
    ids = np.fromiter((trajectory.id for trajectory in trajectories), object)
    if options.id is None and len(set(ids)) < len(ids):
        raise ValueError("two trajectories have one id: give each its own")
    if options.id is None:
        points = points.drop(columns=trajectories[0].get_traj_id_col(), errors="ignore")
    points["index id"] = np.repeat(ids, list(map(len, frames)))
    known = {"id": "index id", "t": "index time"}
    unset: Any = {role: name for role, name in known.items() if getattr(options, role) is None}
    return points, replace(options, **unset)


def _as_frame(df: Any) -> nw.DataFrame[Any]:
    if nw.dependencies.is_pandas_dataframe(df):
        # Ids and times often live in the index.
        levels = [name for name in df.index.names if name is not None and name not in df.columns]
        if levels:
            df = df.reset_index(levels)
        elif df.index.dtype.kind == "M" and df.index.name is None and "timestamp" not in df.columns:
            df = df.reset_index(names="index timestamp")
    frame = nw.from_native(df, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            "expected a pandas, Polars, Arrow or GeoPandas frame, a MovingPandas collection or "
            f"shapely's lines, not {type(df).__name__}"
        )
    return frame


class _FrameTable(ArrayTable):
    def __init__(self, df: Any, options: Options) -> None:
        frame = _as_frame(df)
        index = df.index if nw.dependencies.is_pandas_dataframe(df) else None
        super().__init__({name: frame.get_column(name) for name in frame.columns}, options)
        self._index = index

    def labels(self, column: int, rows: int | None = None) -> Labels:
        series = self._columns[column][:rows]
        if series.dtype == nw.Datetime:
            return super().labels(column, rows)
        present = ~series.is_null().to_numpy()
        # With its nulls in place, a column of integers would come out as floats.
        filled = series if present.all() else series.drop_nulls()
        is_plain = series.dtype not in (nw.Decimal, nw.Struct, nw.Array)
        cells = filled.to_numpy() if is_plain else np.fromiter(filled.to_list(), object)
        labels = Labels.of_array(cells)
        if present.all():
            return labels
        codes = np.full(len(present), len(labels.values))
        codes[present] = labels.codes
        return Labels([], codes).renamed([*labels.values, None])

    def cells(self, column: int) -> list[Any]:
        series = self._columns[column]
        cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
        return [None if missing else cell for cell, missing in cells]

    def row_labels(self) -> list[Any] | None:
        return None if self._index is None else list(self._index)

    def _zone(self, column: int) -> str | None:
        zone = getattr(self._columns[column].dtype, "time_zone", None)
        # An offset says when, but not where.
        return zone and (zone if "/" in zone and not zone.startswith("tzfile") else "UTC")

    def _array(self, column: int, rows: int | None = None) -> AnyArray:
        series = self._columns[column][:rows]
        dtype = series.dtype
        if dtype == nw.Decimal:
            series = series.cast(nw.Float64)
        elif dtype in (nw.Struct, nw.Array):
            return np.fromiter(series.to_list(), object)
        elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return np.asarray(series.to_numpy(), np.float64 if dtype.is_numeric() else None)
