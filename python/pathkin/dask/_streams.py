"""Clustering many files of points, each on a worker."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from pathkin import _core
from pathkin._job import Progress, start_job
from pathkin._stream import clusterer
from pathkin._stream.hierarchy import Hierarchy
from pathkin._stream.sources import FilePath, is_path
from pathkin.dask._tasks import on_this_worker, results, submit


def cluster_stream(
    files: Iterable[FilePath],
    *,
    out: FilePath | None = None,
    progress: Progress = None,
    **options: Any,
) -> Hierarchy:
    """Run `pathkin.cluster_stream` on each file, and join the results with `Hierarchy.merge`.

    The client and the workers must see the files, and the folder that holds `out`, under the same
    paths.

    Args:
        files: The files of points. Rows count through them in this order.
        out: A new or empty folder for the result. Without it the result is temporary, which suits a
            cluster on one machine only.
        options: The other options of `pathkin.cluster_stream`, except `threads`. They apply to each
            file alone.
    """
    if is_path(files):
        raise TypeError(f"files must be a list of paths, not {files!r}")
    if "threads" in options:
        raise TypeError("leave out threads: each worker uses as many as Dask gave it")
    paths = [Path(file).resolve(strict=True) for file in files]
    check_vacant(out)
    beside = None
    if out is not None:
        out = Path(out).resolve()
        beside = out.parent
        beside.mkdir(parents=True, exist_ok=True)
    with (
        start_job(None, progress) as job,
        TemporaryDirectory(prefix=".pathkin-", dir=beside, ignore_cleanup_errors=True) as shards,
    ):
        tasks = [submit(_cluster_shard, path, Path(shards), options) for path in paths]
        return Hierarchy(_core.Hierarchy.merge(results(tasks, job), out, job))


def check_vacant(out: FilePath | None) -> None:
    """The merge would refuse such a folder too, but only after all the work."""
    if out is not None and (out := Path(out)).exists() and (out.is_file() or any(out.iterdir())):
        raise FileExistsError(f"{out}: out must be a new or empty folder")


def _cluster_shard(path: Path, shards: Path, options: dict[str, Any]) -> Path:
    if not shards.is_dir():
        raise FileNotFoundError(f"a worker cannot see {shards}: put out on a shared file system")
    # A task runs again if its worker dies, even after it has finished, so each try has a folder.
    folder = Path(mkdtemp(dir=shards))
    try:
        clusterer.cluster_stream(path, out=folder, **options, **on_this_worker())
    except ValueError as error:
        if not hasattr(error, "filename"):
            error.args = (f"{path}: {error}",)
        raise
    return folder
