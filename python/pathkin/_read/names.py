"""From names, patterns and folders to files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pathkin._wording import notify

FileName: TypeAlias = str | os.PathLike[str]

_ENDINGS = {
    "text": (".csv", ".tsv", ".txt"),
    "parquet": (".parquet", ".pq", ".geoparquet"),
    "gpx": (".gpx",),
    "tcx": (".tcx",),
    "fit": (".fit",),
    "kml": (".kml", ".kmz"),
    "geojson": (".geojson", ".json"),
    "layers": (".gpkg", ".shp", ".fgb"),
    "geolife": (".plt",),
}
_MAY_BE_GZIPPED = ("text", "gpx", "tcx", "fit", "kml", "geojson")
# Found when it is named, for `pathkin search`, but not read as paths.
_INDEX = ".vptree"
# Beside other data, these are mostly notes, such as GeoLife's labels.txt.
_NOTES = (".txt", ".json")


def format_of(file: Path) -> str | None:
    """The kind of file that the name's ending stands for."""
    name = file.name.lower()
    for kind, endings in _ENDINGS.items():
        if (name.removesuffix(".gz") if kind in _MAY_BE_GZIPPED else name).endswith(endings):
            return kind
    return None


def find_files(path_or_paths: FileName | Iterable[FileName]) -> list[Path]:
    """The files that names, patterns and folders stand for. A name that exists is no pattern."""
    if hasattr(path_or_paths, "columns"):
        raise TypeError("read takes file names; for a data frame, use Trajectories.from_frame(df)")
    names: Any = [path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else path_or_paths
    files: dict[Path, Path] = {}
    for name in names:
        for place in _matches(name):
            for file in _files_below(place) if place.is_dir() else [place]:
                if not file.is_file() or not (format_of(file) or file.suffix.lower() == _INDEX):
                    raise ValueError(f"{file}: expected a file that ends in {_listed_endings()}")
                files.setdefault(file.resolve(), file)
    if not files:
        raise ValueError("there are no files to read")
    return list(files.values())


def short_names(files: Sequence[Path]) -> list[str]:
    """Names without folder and extension if those differ, or else from the common folder on."""
    stems = [Path(re.sub(r"(?i)\.gz$", "", file.name)).stem for file in files]
    if len(set(stems)) == len(stems):
        return stems
    common = os.path.commonpath([file.absolute() for file in files])
    return [file.absolute().relative_to(common).as_posix() for file in files]


def _matches(name: FileName) -> list[Path]:
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"expected a file name, not {type(name).__name__}")
    if not os.fspath(name):
        raise ValueError("the file's name is empty")
    path = Path(name) if Path(name).exists() else Path(os.path.expanduser(name))  # noqa: PTH111
    if not path.exists() and "://" in str(name):
        raise ValueError(f"{name}: only local files are read; download it first")
    found = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    if not found:
        raise FileNotFoundError(f"{name}: there is no such file")
    return [Path(each) for each in sorted(found)]


def _files_below(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    files = sorted(filter(format_of, files))
    if not files:
        raise ValueError(f"{folder} has no file that ends in {_listed_endings()}")
    data = [file for file in files if file.suffix.lower() not in _NOTES] or files
    if skipped := len(files) - len(data):
        notify(f"skipped {skipped:,} .txt or .json in {folder}, as notes: name them to read them")
    return data


def _listed_endings() -> str:
    return ", ".join(ending for endings in _ENDINGS.values() for ending in endings)
