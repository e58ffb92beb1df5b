"""Layers as GeoJSON (RFC 7946)."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain, starmap
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Floats
from pathkin._reference import Lines, Reference
from pathkin._write.columns import Columns, as_texts, of_one_type
from pathkin._write.layer import Batch, Layer
from pathkin._write.note import note_of

_ABSENT = object()


def geojson_text(
    columns: Columns,
    lines: Lines,
    times: Floats | None = None,
    batches: Iterable[Batch] | None = None,
) -> Iterator[str]:
    """A FeatureCollection in pieces, a feature a line. The arguments are those of `save`."""
    whole = Batch(columns, lines, times)
    # In the first edition of GeoJSON, this says that no reference system can be assumed.
    system = "" if lines.reference.on_earth else '"crs": null, '
    note = note_of(columns, layer := _in_degrees(whole))
    yield f'{{"type": "FeatureCollection", {system}"pathkin_layer": {note}, "features": ['
    layers = (
        [(columns, layer)] if batches is None else ((b.columns, _in_degrees(b)) for b in batches)
    )
    for row, feature in enumerate(chain.from_iterable(starmap(_features, layers))):
        yield f"{',' if row else ''}\n{feature}"
    yield "\n]}\n"


def _in_degrees(batch: Batch) -> Layer:
    layer = Layer.of(batch)
    lines, reference = layer.lines, layer.reference
    if reference.crs is None or reference.in_degrees:
        return layer
    placed = Reference(True, dated=reference.dated, zone=reference.zone)
    return Layer(Lines(reference.degrees(lines.points), lines.lengths, placed), batch.times)


def _features(columns: Columns, layer: Layer) -> Iterator[str]:
    """A masked value is left out of its row."""
    values = [_values(name, column) for name, column in columns.items()]
    for row, cells in enumerate(zip(*values, strict=True)):
        named = {name: v for name, v in zip(columns, cells, strict=True) if v is not _ABSENT}
        geometry, listed = _geometry_and_times(layer, row)
        properties = json.dumps(named, allow_nan=False)
        if listed is not None:
            properties = f'{properties[:-1]}, "times": {listed}}}'
        yield f'{{"type": "Feature", "geometry": {geometry}, "properties": {properties}}}'


def _values(name: str, column: AnyArray) -> list[Any]:
    typed = of_one_type(column)
    # Ids are text, since most readers of JSON would round a long number.
    if name == "id" or typed.dtype.kind in "mM":
        values = as_texts(typed)
    else:
        values = typed.tolist()
        if not all(isinstance(value, int | float | None) for value in values):
            values = as_texts(typed)
    return [
        _ABSENT if masked else None if isinstance(v, float) and not math.isfinite(v) else v
        for v, masked in zip(values, np.ma.getmaskarray(column).tolist(), strict=True)
    ]


def _geometry_and_times(layer: Layer, row: int) -> tuple[str, str | None]:
    line = layer.points(row)
    if layer.times is not None:
        line = np.column_stack([line, layer.seconds(row)])
    parts = _cut_at_antimeridian(line) if layer.reference.on_earth else [line]
    lines = [_core.points_as_json(np.array(p[:, : layer.dimension], order="C")) for p in parts]
    kind = "MultiLineString" if parts[1:] else "LineString"
    times = None if layer.times is None else _joined([layer.as_json(p[:, -1]) for p in parts])
    return f'{{"type": "{kind}", "coordinates": {_joined(lines)}}}', times


def _joined(arrays: list[str]) -> str:
    return f"[{','.join(arrays)}]" if arrays[1:] else arrays[0]


def _cut_at_antimeridian(line: Floats) -> list[Floats]:
    """Parts that do not cross it, which a map would otherwise draw the long way round."""
    line = line.copy()
    line[:, 0] -= 360 * np.round(line[:, 0] / 360)
    parts = np.split(line, np.flatnonzero(np.abs(np.diff(line[:, 0])) > 180) + 1)
    for index in range(1, len(parts)):
        before, after = parts[index - 1][-1], parts[index][0]
        edge = math.copysign(180, before[0])
        width = after[0] + 2 * edge - before[0]
        rest = before[1:] + (after - before)[1:] * ((edge - before[0]) / width if width else 0)
        parts[index - 1] = np.vstack([parts[index - 1], [edge, *rest]])
        parts[index] = np.vstack([[-edge, *rest], parts[index]])
    return parts
