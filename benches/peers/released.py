"""Running a function under the released pathkin, so that one run times both builds."""

import inspect
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "d607451"

_HERE = Path(__file__).parent
_ROOT = _HERE.parents[1]
# The paths come first, since loading the call imports pathkin and the function's module.
_CHILD = """
import pickle, sys
from pathlib import Path
exchange, sys.path[:0] = Path(sys.argv[1]), sys.argv[2:]
function, args, options = pickle.loads(exchange.read_bytes())
exchange.write_bytes(pickle.dumps(function(*args, **options)))
"""


def released[**P, T](function: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    """What `function(*args, **options)` gives in a process whose pathkin is the released one.

    The function stands at the top level of an importable module, and does its own timing.
    Arguments and results are pickled, so they should be arrays and other plain values.
    """
    with TemporaryDirectory() as folder:
        exchange = Path(folder, "call.pickle")
        exchange.write_bytes(pickle.dumps((function, args, options)))
        paths = [_build(), _HERE, Path(inspect.getfile(function)).parent]
        subprocess.run([sys.executable, "-c", _CHILD, exchange, *paths], check=True)
        return pickle.loads(exchange.read_bytes())


@cache
def _build() -> Path:
    """The folder that holds the package: PATHKIN_RELEASED, or one built from the history."""
    given = os.environ.get("PATHKIN_RELEASED")
    folder = Path(given or _ROOT / "target" / f"released-{COMMIT}")
    if not given and not folder.exists():
        with TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", COMMIT], cwd=_ROOT)
            subprocess.run(["tar", "-xC", source], input=archive, check=True)
            install = ["install", "--quiet", "--no-deps", "--target", folder, source]
            subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    if not any(folder.glob("pathkin/_core*.so")) and not any(folder.glob("pathkin/_core*.pyd")):
        raise FileNotFoundError(f"{folder} holds no build of pathkin")
    return folder
