"""Timing a row's work through Rust and through the command line."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pathkin as pk
from harness import best_time

CRATE = Path(__file__).parents[3]


@cache
def _rust_program() -> str:
    build = ["cargo", "bench", "--quiet", "--bench=wide", "--no-run", "--message-format=json"]
    messages = subprocess.check_output(build, cwd=CRATE).splitlines()
    return next(filter(None, (json.loads(line).get("executable") for line in messages)))


def _is_paths(value: Any) -> bool:
    is_list = isinstance(value, list) and isinstance(value[0], np.ndarray)
    return is_list or isinstance(value, pk.Trajectories) or getattr(value, "ndim", 0) == 3


def _as_paths(value: Any) -> pk.Trajectories:
    return value if isinstance(value, pk.Trajectories) else pk.Trajectories(value)


def _new_file(folder: Path, extension: str) -> Path:
    return Path(tempfile.mkdtemp(dir=folder), f"input.{extension}")


def through_rust(job: Mapping[str, Any], folder: Path, seconds: float) -> float:
    """The program times itself, once it has read its input."""

    def plain(value: Any) -> Any:
        if _is_paths(value):
            paths = _as_paths(value)
            parts = {"points": plain(paths.points), "lengths": paths.lengths.tolist()}
            if paths.times is not None:
                parts["times"] = plain(np.concatenate(paths.times))
            return parts | {"geographic": paths.geographic}
        if isinstance(value, np.ndarray):
            np.save(file := _new_file(folder, "npy"), value.reshape(len(value), -1))
            return str(file)
        if isinstance(value, pk.Measure):
            return {"name": type(value).__name__, **asdict(value)}
        return str(value) if isinstance(value, Path) else value

    text = json.dumps({key: plain(value) for key, value in job.items()} | {"seconds": seconds})
    return float(subprocess.check_output(_rust_program(), input=text, text=True))


def through_command(arguments: Sequence[Any], folder: Path) -> float:
    """A whole process, from its start to its last line of output. Paths come as CSV."""

    def plain(value: Any) -> str:
        if not _is_paths(value):
            return str(value)
        _as_paths(value).to_frame().to_csv(file := _new_file(folder, "csv"), index=False)
        return str(file)

    command = [sys.executable, "-c", "from pathkin.cli import main; main()", *map(plain, arguments)]
    run = partial(subprocess.run, command, capture_output=True, text=True)
    seconds, finished = best_time(run, seconds=0, runs=2)
    assert finished.returncode == 0, finished.stderr
    return seconds
