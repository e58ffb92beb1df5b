"""DuckDB, kept off the network and out of the working folder."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Database: TypeAlias = "DuckDBPyConnection"

_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
    "temp_directory": "",
}


@contextmanager
def connect(within: Database | None = None) -> Iterator[Database]:
    """A private database in memory, whose errors come out as Python's own.

    A connection `within` another is quicker to open, and has temporary tables of its own.
    """
    import duckdb

    try:
        with within.cursor() if within else duckdb.connect(config=dict(_SETTINGS)) as database:
            database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            yield database
    except (duckdb.Error, RuntimeError) as error:
        # DuckDB swallows the KeyboardInterrupt of a Ctrl-C, and raises this.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        if isinstance(error, RuntimeError):
            raise
        kinds: dict[type, type[Exception]] = {
            duckdb.OutOfMemoryException: MemoryError,
            duckdb.IOException: OSError,
        }
        raise kinds.get(type(error), ValueError)(str(error).split("\n\n")[0]) from error


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """An SQL string that DuckDB can take only for this one local file: no URL, no pattern."""
    return literal(glob.escape(str(path.absolute())))
