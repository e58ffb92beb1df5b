"""The map: one page that holds its paths and its scripts, and so needs no network."""

import base64
import gzip
import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from html import escape
from string import Template
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._arrays import AnyArray, Indices
from pathkin._extras import require
from pathkin._job import start_job
from pathkin._palette import PALETTE
from pathkin._reference import EARTH_RADIUS, Lines, Reference, zone_of
from pathkin._write.atomic import replacing
from pathkin._write.columns import Columns, as_texts, unmasked
from pathkin._write.outputs import PAGES, FileName, check_outputs

_SCRIPTS = ("paths", "page")
_STREETS = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
_STREETS_CREDIT = "© OpenStreetMap contributors"
# With the library's 5 MB, these keep a page under 20 MB. A point takes 11 bytes.
_MOST_POINTS = 700_000
_MOST_PATHS = 100_000
_MOST_COLUMN_BYTES = 4_000_000
_LONGEST_TEXT = 120
# Mercator's projection has no place for the poles.
_HIGHEST_LATITUDE = 89.5


@dataclass(frozen=True)
class Map:
    """A map to pan, zoom, hover over and filter. A notebook shows it, and `save` writes it.

    Attributes:
        html: The whole page.
    """

    html: str = field(repr=False)
    _inputs: Collection[FileName] = field(default=(), repr=False)

    def save(self, path: FileName) -> None:
        """Write the map as one page, which opens with no network.

        Args:
            path: The name of an .html file.
        """
        check_outputs(self._inputs, (path, PAGES))
        with replacing(path) as draft:
            draft.write_text(self.html, "utf-8", "replace")

    def _repr_html_(self) -> str:
        look = 'style="width: 100%; height: 620px; border: 1px solid #ddd"'
        return f'<iframe sandbox="allow-scripts" {look} srcdoc="{escape(self.html)}"></iframe>'


def require_map_library() -> None:
    """Fail, before any work, unless a map can be made."""
    require("plotly", "map")


def explore(
    lines: Lines,
    labels: Indices,
    medoids: Indices,
    *,
    columns: Columns,
    summary: Columns,
    order: Indices,
    counts: tuple[int, int],
    title: str,
    noun: str,
    inputs: Collection[FileName] = (),
    tiles: str | None = None,
) -> Map:
    """The map of some paths in groups.

    Args:
        labels: Each path's group, from 0; -1 is in none.
        medoids: The position of the path that stands for each group, or -1 if it is not here.
        columns: What hovering over a path shows, with a row a path.
        summary: What the list shows, with a row a group. Here and in `columns`, `length`,
            `spread`, `duration` and `share` are given units where the paths have any.
        order: The groups, the most prominent first. The first dozen are bold, in the palette's
            colours.
        counts: How many paths there are, of which these may be a sample, and how many are in no
            group.
        noun: What a group is called: "route" or "cluster".
        inputs: The files that the map must not be saved over.
        tiles: The address of street tiles, with `{z}`, `{x}` and `{y}`; by default OpenStreetMap's.
    """
    require_map_library()
    if tiles is not None and not all(part in tiles for part in ("://", "{z}", "{x}", "{y}")):
        raise ValueError(f"tiles must be an address with {{z}}, {{x}} and {{y}}, not {tiles!r}")
    shown = _shown(len(lines), medoids[order][medoids[order] >= 0])
    drawn = _simplified(lines if len(shown) == len(lines) else lines[shown])
    points = drawn.flat()
    if on_earth := drawn.reference.in_degrees:
        latitudes = np.radians(points[:, 1].clip(-_HIGHEST_LATITUDE, _HIGHEST_LATITUDE))
        points = np.column_stack([points[:, 0], np.degrees(np.arcsinh(np.tan(latitudes)))])
    # From its own start, a path keeps its detail in 32 bits, however far it is from the rest.
    starts = points[np.cumsum(drawn.lengths) - drawn.lengths]
    offsets = (points - starts.repeat(drawn.lengths, axis=0)).astype("<f4")
    places = np.full(len(lines), -1)
    places[shown] = np.arange(len(shown))
    about = {
        "noun": noun,
        "total": counts[0],
        "strays": counts[1],
        "isSeries": lines.points.shape[1] == 1,
        "metresADegree": math.radians(EARTH_RADIUS) if on_earth else None,
        "tiles": tiles or _STREETS,
        "credit": None if tiles else _STREETS_CREDIT,
        "palette": PALETTE,
        "lengths": drawn.lengths.tolist(),
        "labels": labels[shown].tolist(),
        "medoids": np.where(medoids < 0, -1, places[medoids]).tolist(),
        "order": order.tolist(),
        "summary": [[name, _readable(name, c, lines.reference)] for name, c in summary.items()],
    }
    from importlib.resources import files  # It is slow to load, and only a map needs it.

    ours = files("pathkin._write")
    page = Template(ours.joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(title),
        style=ours.joinpath("page.css").read_text("utf-8"),
        library=files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8"),
        script="\n".join(ours.joinpath(f"{part}.js").read_text("utf-8") for part in _SCRIPTS),
        # In base 64, nothing that the user wrote can be taken for markup.
        about=_base64(_packed(about)),
        columns=_base64(_packed_columns(columns, shown, lines.reference)),
        starts=_base64(starts.astype("<f8").tobytes()),
        offsets=_base64(offsets.tobytes()),
    )
    return Map(page, inputs)


def _shown(count: int, medoids: Indices) -> Indices:
    """All paths, or the medoids and a fixed sample of the rest."""
    priority = np.random.default_rng(0).random(count)
    priority[medoids] = np.arange(-len(medoids), 0)
    return np.sort(np.argsort(priority)[:_MOST_PATHS])


def _simplified(lines: Lines) -> Lines:
    """Within the budget of points, and in degrees if they are on the Earth."""
    reference = lines.reference
    points = np.ascontiguousarray(lines.flat() if lines.points.shape[1] == 1 else lines.points)
    with start_job(None, False) as job:
        lengths = lines.lengths.tolist()
        kept = _core.simplify(points, lengths, reference.geographic, _MOST_POINTS, job)
    counts = np.diff(np.searchsorted(kept, np.cumsum(lines.lengths)), prepend=0)
    points = reference.degrees(points[kept]) if reference.on_earth else points[kept]
    return Lines(points[:, :2], counts, Reference(reference.on_earth))


def _packed_columns(columns: Columns, rows: Indices, reference: Reference) -> bytes:
    """As many of the first columns as there is room for."""
    texts = [[name, _readable(name, column[rows], reference)] for name, column in columns.items()]
    while len(packed := _packed(texts)) > _MOST_COLUMN_BYTES:
        del texts[len(texts) * _MOST_COLUMN_BYTES // len(packed) :]
    return packed


def _readable(name: str, column: AnyArray, reference: Reference) -> list[str]:
    column = unmasked(column)
    if column.dtype.kind == "f":
        return ["" if math.isnan(v) else reference.in_words(name, v) for v in column.tolist()]
    if column.dtype.kind == "M":
        zone = "" if zone_of(column) is None else " UTC"
        texts = np.datetime_as_string(column, "s").tolist()
        return ["" if text == "NaT" else text.replace("T", " ") + zone for text in texts]
    return [(text or "")[:_LONGEST_TEXT] for text in as_texts(column)]


def _packed(value: Any) -> bytes:
    return gzip.compress(json.dumps(value).encode(), 3, mtime=0)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
