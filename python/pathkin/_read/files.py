"""The rows of one file or many, whatever their format."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import batched, groupby
from pathlib import Path
from typing import Any

import numpy as np

from pathkin import _core
from pathkin._read import delimited, features, fit, frames, kml, layers, parquet, records, tracks
from pathkin._read.archives import unpacked
from pathkin._read.columns import Options
from pathkin._read.finish import Found, finish
from pathkin._read.ids import as_one_type
from pathkin._read.labels import Joined, Labels
from pathkin._read.names import folder_attributes, format_of, short_names
from pathkin._read.notice import Notice
from pathkin._read.rows import NoPoints, Rows, SharedId, naming

# Takes files of one format, the options, and the name of each file's paths. It gives `Rows` that
# know their `files`, and notes in the list why a file has no points.
type Reader = Callable[[Sequence[str], Options, Sequence[str], list[NoPoints]], Iterable[Rows]]


def _one_by_one(read: Callable[[Path, Options, str], Rows]) -> Reader:
    def read_each(
        files: Sequence[str], options: Options, names: Sequence[str], empty: list[NoPoints]
    ) -> Iterator[Rows]:
        for file, name in zip(files, names, strict=True):
            with naming(file, empty):
                rows = read(Path(file), options, name)
                yield replace(rows, files=Labels.of_runs([file], [rows.ids.row_count]))

    return read_each


def _read_json(file: Path, options: Options, name: str) -> Rows:
    read = records.read_records if records.holds_records(file) else features.read_geojson
    return read(file, options, name)


_READERS: dict[str, Reader] = {
    "text": delimited.read_delimited,
    "geolife": delimited.read_geolife,
    "parquet": parquet.read_parquet,
    "arrow": _one_by_one(frames.read_arrow),
    "gpx": tracks.read_gpx,
    "tcx": tracks.read_tcx,
    "fit": _one_by_one(fit.read_fit),
    "kml": kml.read_kml,
    "json": _one_by_one(_read_json),
    "layers": _one_by_one(layers.read_layer),
}


def read_files(files: list[str], options: Options, per_file: bool | None) -> Found:
    """The points of all files, ready to be grouped."""
    with unpacked(files) as members:
        # No name holds on to the rows, so that `finish` can free what it replaces.
        return finish(
            _read_rows(members, options, bool(per_file)),
            options,
            absolute(files),
            may_clash=per_file is None,
        )


def absolute(files: list[str]) -> tuple[str, ...]:
    """As text, since making a Path takes half as long as reading a small file."""
    here = f"{Path.cwd()}{os.sep}"
    return tuple(file if os.path.isabs(file) else here + file for file in files)  # noqa: PTH117


def _read_rows(files: list[str], options: Options, per_file: bool) -> Rows:
    empty: list[NoPoints] = []
    (rows,) = read_portions(files, options, per_file, empty)
    assert rows.files is not None
    rows.notices[Notice.ROW] += sum(error.rows for error in empty)
    rows.notices[Notice.FILE] += len(files) - len(rows.files.values)
    return rows


def read_portions(
    files: list[str], options: Options, per_file: bool, empty: list[NoPoints]
) -> Iterator[Rows]:
    """All rows at once, or about `options.portion` at a time. `empty` gets what has no points."""
    # A folder named key=value is a column of the files in it.
    folders = {
        key: dict(zip(files, each, strict=True)) for key, each in folder_attributes(files).items()
    }
    named = options.columns.get("id", [])
    in_folders = [name for name in named if name in folders and name != "folder"]
    if in_folders:
        options = replace(options, id=[name for name in named if name not in in_folders] or False)
    parts: list[Rows] = []
    held = total = 0

    def portion() -> Rows:
        rows = concatenate(parts)
        parts.clear()
        return _with_folders(rows, folders, named, in_folders)

    for rows in _read_each(files, options, per_file, empty):
        parts.append(rows)
        held, total = held + len(rows.axes[0]), total + 1
        if options.portion and 2 * held >= options.portion:
            held = 0
            yield portion()
    if not total:
        raise ValueError(str(empty[0]) if empty else f"{files[0]}: the file is empty")
    if parts:
        yield portion()


def _read_each(
    files: list[str], options: Options, per_file: bool, empty: list[NoPoints]
) -> Iterator[Rows]:
    names = dict(zip(files, short_names(files), strict=True))
    lines_seen: set[Any] = set()
    for kind, group in groupby(files, format_of):
        listed = list(group)
        if kind not in _READERS:
            raise ValueError(f"{listed[0]}: this is a saved index: open it with VPTree.load")
        if options.layer is not None and kind not in ("gpx", "layers"):
            raise ValueError("only a GeoPackage or a GPX file has layers to choose from")
        if kind != "text" and (options.names or options.skip):
            raise ValueError(f"{listed[0]}: names and skip are only for text tables, such as CSV")
        # The readers of GPS logs give all their files at once.
        step = 1 if options.portion and kind in ("gpx", "tcx", "kml") else len(listed)
        for batch in batched(listed, step, strict=False):
            for rows in _READERS[kind](batch, options, [names[file] for file in batch], empty):
                own = _apart_from(lines_seen, rows) if options.portion and rows.in_order else rows
                is_local = (own.local_ids and len(files) > 1) or (per_file and "id" in own.roles)
                yield _named_after_files(own, names) if is_local else own


def _apart_from(seen: set[Any], lines: Rows) -> Rows:
    """A line is a path of its own, even if one in an earlier portion of its file has its id."""
    if not lines.rows_before:
        seen.clear()
    apart = lines.ids.renamed([SharedId(id) if id in seen else id for id in lines.ids.values])
    seen.update(id for id in lines.ids.values if id is not None)
    return replace(lines, ids=apart)


def _with_folders(
    rows: Rows, folders: dict[str, dict[str, Any]], named: list[str], in_folders: list[str]
) -> Rows:
    """The folders' columns as attributes, and as the id if they are among those `named` for it."""
    assert rows.files is not None
    columns = {
        key: rows.files.renamed(map(each.get, rows.files.values)) for key, each in folders.items()
    }
    usual = [key for key in columns if _core.is_usual_name(key, "id")]
    if rows.columns and "id" not in rows.roles and len(usual) == 1:
        in_folders = usual
        rivals = {k: v for k, v in rows.rivals.items() if _core.is_usual_name(k, "mover")}
        rows = replace(rows, rivals=rivals)
    if in_folders:
        labels = [columns.pop(key) for key in in_folders]
        if rows.in_order or "id" in rows.roles:
            labels.insert(len(labels) if named[0] in in_folders else 0, rows.ids)
        role = ", ".join(map(repr, named or in_folders))
        rows = replace(rows, ids=reduce(Labels.joined, labels), roles={**rows.roles, "id": role})
    for key, column in columns.items():
        rows.attributes.setdefault(key, column)
        if rows.columns and _core.is_usual_name(key, "mover"):
            rows.rivals.setdefault(key, column)
    return rows


def _named_after_files(rows: Rows, names: dict[str, str]) -> Rows:
    """Ids become `file/id`, or `file` where ids only number the paths and it has just one."""
    assert rows.files is not None
    pairs = rows.files.paired(rows.ids)
    owners, codes = (part.tolist() for part in np.divmod(pairs.values, len(rows.ids.values)))
    sizes = Counter(owners)

    def new_id(owner: int, id: Any, files: list[str] = rows.files.values) -> Any:
        if isinstance(id, SharedId):
            return SharedId(str(new_id(owner, id.id)))
        if id is None or (rows.local_ids and sizes[owner] == 1 and not rows.rows_before):
            return id if id is None else names[files[owner]]
        return Joined.of(names[files[owner]], id)

    ids = pairs.renamed(map(new_id, owners, [rows.ids.values[code] for code in codes], strict=True))
    return replace(rows, ids=ids, roles={**rows.roles, "id": f"the file, and {rows.roles['id']}"})


def concatenate(parts: list[Rows]) -> Rows:
    """The rows of all parts, if their points and times are of one kind."""
    first = parts[0]
    if len(parts) == 1:
        return first
    for rows in parts:
        if (_space(rows), rows.crs) != (_space(first), first.crs):
            advice = (
                ": pass geographic=True (--geographic)"
                if rows.crs or first.crs or rows.geographic != first.geographic
                else ""
            )
            raise ValueError(
                f"{_file(first)} has {_space(first)}, but {_file(rows)} has {_space(rows)}{advice}"
            )
    notices: Counter[Notice] = Counter()
    timed = [rows for rows in parts if rows.times is not None]
    untimed = [rows for rows in parts if rows.times is None]
    for rows in parts:
        notices.update(rows.notices)
        if untimed and rows.times is not None and not rows.in_order:
            raise ValueError(
                f"{_file(rows)} has times, but {_file(untimed[0])} has none: keep the order of "
                "the rows in all files with t=False (--no-t)"
            )
        if timed and rows.times is None and not rows.notices[Notice.UNTIMED]:
            notices[Notice.UNTIMED] += rows.ids.row_count
    parts = as_one_type(parts)
    joined = partial(_joined_columns, parts)
    rivals = [{name.lower(): each for name, each in rows.rivals.items()} for rows in parts]
    has_sequence = any(rows.sequence is not None for rows in parts)
    sequences = (np.arange(r.ids.row_count) if r.sequence is None else r.sequence for r in parts)
    return replace(
        first,
        ids=Labels.concatenate([rows.ids for rows in parts]),
        axes=[np.concatenate(axis) for axis in zip(*(rows.axes for rows in parts), strict=True)],
        times=None if untimed else np.concatenate([r.times for r in timed if r.times is not None]),
        sequence=np.concatenate(list(sequences)) if has_sequence else None,
        notices=notices,
        dated=all(rows.dated for rows in timed),
        zone=next((rows.zone for rows in timed if rows.zone), None),
        attributes=joined([rows.attributes for rows in parts]),
        rivals={k: v for k, v in joined(rivals).items() if v},
        columns=next((rows.columns for rows in parts if rows.columns), ()),
        files=Labels.concatenate([rows.files for rows in parts if rows.files]),
    )


def _joined_columns(parts: list[Rows], columns: list[dict[str, Any]]) -> dict[str, Labels | None]:
    """Each column for all rows. It is missing in the files that lack it."""
    blanks = [Labels.of_runs([None], [rows.ids.row_count]) for rows in parts]
    joined = {}
    for name in dict.fromkeys(name for each in columns for name in each):
        pieces = [each.get(name, blank) for each, blank in zip(columns, blanks, strict=True)]
        joined[name] = Labels.concatenate(pieces) if all(pieces) else None
    return joined


def _space(rows: Rows) -> str:
    plane = f"{len(rows.axes)}-D planar points" + (f" in {rows.crs[:60]}" if rows.crs else "")
    scale = f" at a scale of {rows.altitude_scale}" if rows.altitude_scale else ""
    globe = "geographic points" + f" with altitudes{scale}" * (len(rows.axes) > 2)
    return globe if rows.geographic else plane


def _file(rows: Rows) -> str:
    return str(rows.files and rows.files.values[0])
