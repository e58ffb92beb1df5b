"""Output files that appear whole or not at all."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_ENDING = 16
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_writable(path: Path) -> None:
    """Refuse, before any work, a place where no file can be written."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is a folder or a device, not a file")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise PermissionError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, with its suffix, that replaces it on success.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    path = Path(path)
    check_writable(path)
    target = Path(os.path.realpath(path))
    ending = "".join(path.suffixes[-2:])[-_LONGEST_ENDING:]
    draft = target.with_name(f".pathkin-{os.urandom(8).hex()}{ending}")
    draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        # A failed write does not say which file it was.
        if error.errno in _NO_ROOM and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
