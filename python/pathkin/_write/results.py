"""The one writer of all results, which takes the format from the name."""

import re
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from pathkin._arrays import Floats
from pathkin._reference import Lines
from pathkin._write.atomic import replacing
from pathkin._write.columns import Columns
from pathkin._write.delimited import print_delimited, write_delimited
from pathkin._write.geojson import geojson_text
from pathkin._write.geopackage import write_geopackage
from pathkin._write.layer import Batch, Layer, can_hold
from pathkin._write.outputs import LAYERS, PAGES, TABLES, FileName, check_outputs, is_one_of
from pathkin._write.page import Map
from pathkin._write.parquet import write_parquet


def has_geometry(path: FileName | None, lines: Lines) -> bool:
    """Whether `save` would give each row of that file its line."""
    return is_one_of(LAYERS, path) or (is_one_of([".parquet"], path) and can_hold(lines))


def save(
    path: FileName | None,
    columns: Columns,
    lines: Lines | None = None,
    *,
    inputs: Collection[FileName] = (),
    times: Floats | None = None,
    page: Callable[[], Map] | None = None,
    batches: Iterable[Batch] | None = None,
) -> None:
    """Write a result to a file, or with no `path` as CSV to standard output.

    Args:
        columns: The table. `with_attributes` adds the user's own columns to it.
        lines: A path for each row, which is its geometry in Parquet, GeoJSON and GeoPackage.
        inputs: The files that the result was made from, which it must not replace.
        times: The times of the points of `lines`, for a column of lists named `times`.
        page: What makes the map for an .html file, if the result has one.
        batches: The rows, if they are too many to hold. Then `columns`, `lines` and `times` are not
            written: they are examples, which show each type of value that the batches have.
    """
    tables = [columns] if batches is None else (batch.columns for batch in batches)
    if path is None:
        print_delimited(list(columns), tables, ",", sys.stdout)
        return
    check_outputs(inputs, (path, TABLES + LAYERS + (PAGES if page else ())))
    if page is not None and is_one_of(PAGES, path):
        page().save(path)
        return
    if lines is None and is_one_of(LAYERS, path):
        raise ValueError(f"cannot write {path}: this format needs paths, and the result has none")
    layer = Layer(lines, times) if lines is not None and has_geometry(path, lines) else None
    with replacing(path) as draft:
        if is_one_of([".parquet", ".geoparquet"], path):
            write_parquet(columns, layer, batches, draft)
        elif layer is None:
            separator = "\t" if is_one_of([".tsv", ".tsv.gz"], path) else ","
            write_delimited(list(columns), tables, separator, is_one_of([".gz"], path), draft)
        elif is_one_of([".gpkg"], path):
            write_geopackage(columns, layer, batches, _layer_name(Path(path)), draft)
        else:
            with draft.open("w", encoding="utf-8") as file:
                file.writelines(geojson_text(columns, layer.lines, times, batches))


def _layer_name(path: Path) -> str:
    """The file's name, if it is one that GeoPackage and SQLite do not keep for themselves."""
    is_free = re.fullmatch(r"(?i)(?!gpkg|sqlite|rtree)[^\W_].*", path.stem)
    return path.stem if is_free and path.stem.isprintable() else "paths"
