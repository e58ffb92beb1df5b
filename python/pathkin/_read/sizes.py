"""How many fixes some files hold, judged without reading them."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from pathkin._read import parquet
from pathkin._read.gzipped import is_gzipped
from pathkin._read.names import format_of
from pathkin._read.shapes import shows_lines

_HEAD_BYTES = 1 << 16
# Of a line that is written as text.
_BYTES_A_POINT = 20
_USUAL_BYTES_A_FIX, _USUAL_PACKING = 64, 5


def estimate_fixes(files: list[str]) -> int:
    """The largest sound file of each format shows how many fixes there are in a byte."""
    kinds: dict[object, dict[str, int]] = {}
    for file in files:
        kind = format_of(file), file[-3:].lower() == ".gz"
        kinds.setdefault(kind, {})[file] = os.stat(file).st_size  # noqa: PTH116
    fixes = 0.0
    for sizes in kinds.values():
        for file in sorted(sizes, key=sizes.__getitem__, reverse=True):
            # It is for the reader to say what is wrong with a damaged file.
            with suppress(ValueError, OSError, ZeroDivisionError, BadZipFile, zlib.error):
                fixes += sum(sizes.values()) * _fixes_a_byte(Path(file), sizes[file])
                break
    return round(fixes)


def _fixes_a_byte(file: Path, size: int) -> float:
    match format_of(str(file)):
        case "parquet":
            return parquet.count_rows(file)[1] / size
        case "text" | "geolife":
            with file.open("rb") as stream:
                text = head = stream.read(_HEAD_BYTES)
            if is_gzipped(file):
                text = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head)
            rows = max(text.count(b"\n"), text.count(b"\r"))
            return (len(text) / _BYTES_A_POINT if shows_lines(text, rows) else rows) / len(head)
        case "zip":
            with ZipFile(file) as archive:
                return (
                    sum(each.file_size for each in archive.infolist()) / size / _USUAL_BYTES_A_FIX
                )
        case _:
            return (_USUAL_PACKING if is_gzipped(file) else 1) / _USUAL_BYTES_A_FIX
