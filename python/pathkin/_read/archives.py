"""Zip archives, which are read as the folders that they hold."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from zipfile import ZipFile

from pathkin._read.damage import as_damage
from pathkin._read.names import files_below, format_of
from pathkin._scratch import temporary_folder

_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# Tables shrink to a tenth or so. An archive that is built to fill a disk shrinks to a thousandth.
_MOST_GROWTH, _HARMLESS_BYTES = 200, 100_000_000


@contextmanager
def unpacked(files: list[str]) -> Iterator[list[str]]:
    """The files, with each archive replaced by its members in a temporary folder."""
    members: list[str] = []
    archives: dict[str, str] = {}
    with ExitStack() as stack:
        try:
            for file in files:
                if file[-4:].lower() not in (".zip", ".kmz"):
                    members.append(file)
                    continue
                if not archives:
                    scratch = Path(stack.enter_context(temporary_folder()))
                folder = scratch / Path(file).stem.lstrip(".").ljust(1, "_")
                folder = scratch / str(len(archives)) / folder.name if folder.exists() else folder
                archives[str(folder)] = file
                _extract(file, folder)
                members += files_below(str(folder), file).values()
            yield members
        except ValueError as error:
            message = str(error)
            for place in sorted(archives, key=len, reverse=True):
                message = message.replace(place, archives[place])
            error.args = (message,) if archives else error.args
            raise


def _extract(file: str, folder: Path) -> None:
    """`ZipFile` keeps each member inside the folder and to its stated size, and makes no link."""
    folder.mkdir(parents=True)
    with as_damage(f"{file}: this is not a whole, open zip archive"), ZipFile(file) as archive:
        wanted = [
            member
            for member in archive.infolist()
            if format_of(member.filename) not in (None, "zip")
            or member.filename.lower().endswith(_SHAPEFILE_PARTS)
        ]
        size = sum(member.file_size for member in wanted)
        most = max(_HARMLESS_BYTES, _MOST_GROWTH * Path(file).stat().st_size)
        if size <= min(most, shutil.disk_usage(folder).free):
            archive.extractall(folder, wanted)
            return
    raise ValueError(f"{file} would unpack to {size:,} bytes: unpack it yourself")
