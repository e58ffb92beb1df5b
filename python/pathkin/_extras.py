"""Optional dependencies."""

from importlib.util import find_spec


def require(module: str, extra: str, *, package: str | None = None) -> None:
    """Fail, with the command that mends it, unless `module` is installed."""
    if find_spec(module) is None:
        raise ImportError(
            f"this needs {module}: run `pip install {package or module}`, "
            f'or `pip install ".[{extra}]"` in a clone of pathkin'
        )
