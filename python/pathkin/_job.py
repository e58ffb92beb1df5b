"""The `threads` and `progress` options that every long call takes."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from pathkin import _core

Progress: TypeAlias = Callable[[int, int], object] | bool | None

_QUIET_SECONDS = 1.0


class _Bar:
    """A progress bar that appears, and loads tqdm, only once a call has proved slow."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None:
            if time.monotonic() - self._start < _QUIET_SECONDS:
                return
            from tqdm.auto import tqdm

            layout = "{percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = tqdm(total=total, initial=done, leave=False, bar_format=layout)
        self._bar.total = total
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def start_job(threads: int | None, progress: Progress) -> Iterator[_core.Job]:
    """What the core needs to run one call."""
    if callable(progress):
        yield _core.Job(threads, progress)
    elif progress is True or (progress is None and _someone_is_watching()):
        bar = _Bar()
        try:
            yield _core.Job(threads, bar)
        finally:
            bar.close()
    elif progress is None or progress is False:
        yield _core.Job(threads, None)
    else:
        raise TypeError(f"progress must be None, a bool or a callable, not {progress!r}")
