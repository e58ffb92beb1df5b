"""Pictures as files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes

from pathkin._plot.style import new_figure
from pathkin._write.atomic import check_writable, replacing

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture_path(path: Path) -> None:
    """Refuse, before any work, a path that no picture could be written to."""
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"cannot write {path}: the name must end in one of {', '.join(_FORMATS)}")
    check_writable(path)


@contextmanager
def saving_picture(draw: Callable[[Axes], object], path: Path) -> Iterator[None]:
    """Draw a picture now, and put it at `path` once the block's other outputs are written too."""
    figure = new_figure()
    draw(figure.add_subplot())
    with replacing(path) as draft:
        figure.savefig(draft)
        yield
