"""Rows of numbers that wait on disk."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from pathkin._arrays import AnyArray, Indices

# Where Linux keeps large temporary files, on a disk even if /tmp is not.
_ON_DISK = "/var/tmp"


def scratch_folder() -> str:
    """The temporary folder, or one on a disk if that is held in memory and nobody chose it."""
    usual = tempfile.gettempdir()
    if os.environ.get("TMPDIR") or not is_in_memory(usual):
        return usual
    return _ON_DISK if os.access(_ON_DISK, os.W_OK) and not is_in_memory(_ON_DISK) else usual


def temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """For large files that need names."""
    return tempfile.TemporaryDirectory(
        prefix="pathkin-", dir=scratch_folder(), ignore_cleanup_errors=True
    )


def is_in_memory(folder: str) -> bool:
    """Whether files in the folder take memory, as they do in /tmp on many Linux systems."""
    if not (mounts := Path("/proc/self/mountinfo")).exists():
        return False
    device = Path(folder).stat().st_dev
    own = f"{os.major(device)}:{os.minor(device)}".encode()
    return any(
        line.split()[2] == own and line.partition(b" - ")[2].startswith((b"tmpfs ", b"ramfs "))
        for line in mounts.read_bytes().splitlines()
    )


class Scratch:
    """A table in a file that has no name, and so vanishes however the process ends.

    It is read and never mapped, since a mapping would count against `ulimit -v`.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="pathkin-", dir=scratch_folder())  # noqa: SIM115
        self._no_rows: AnyArray = np.empty((0, 0))
        self._row_count = 0

    def __len__(self) -> int:
        return self._row_count

    def append(self, rows: AnyArray) -> None:
        """Add rows that are as wide as the earlier ones, and of their type."""
        self._no_rows = rows[:0].copy()
        try:
            self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(rows).reshape(-1).data)
            self._file.flush()
        except OSError as error:
            raise no_room(f"cannot write a scratch file ({error.strerror})", error.errno) from error
        self._row_count += len(rows)

    def read(self, starts: Indices | int, stops: Indices | int) -> AnyArray:
        """The rows from each start up to its stop, one after another."""
        starts, stops = np.atleast_1d(starts, stops)
        width = self._no_rows.shape[1]
        rows = np.empty((int((stops - starts).sum()), width), self._no_rows.dtype)
        free, size = rows.reshape(-1).view(np.uint8).data, width * rows.itemsize
        # Stretches that touch are read as one.
        breaks = starts[1:] != stops[:-1]
        starts, stops = (
            np.append(starts[:1], starts[1:][breaks]),
            np.append(stops[:-1][breaks], stops[-1:]),
        )
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
            self._file.seek(start * size)
            free = free[self._file.readinto(free[: (stop - start) * size]) :]
        return rows

    def close(self) -> None:
        """Give the disk space back."""
        # After a full disk, closing would try once more to write what is left.
        with suppress(OSError):
            self._file.close()


def no_room(problem: str, number: int | None) -> OSError:
    """An error that says where scratch files go, and how to move them."""
    folder = scratch_folder()
    error = OSError(f"{problem}: make room in {folder}, or set TMPDIR to a folder on another disk")
    error.errno = number
    return error
