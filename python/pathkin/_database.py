"""DuckDB, kept off the network and out of the working folder."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from pathkin._arrays import AnyArray

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "enable_external_file_cache": "false",
    "python_enable_replacements": "false",
    "temp_directory": "",
}
_SECONDS_BETWEEN_CHECKS = 0.05
# One thread reads this much in about the time that it takes to open a database.
_SMALL_BYTES = 4_000_000


class Database:
    """A connection whose queries answer Ctrl-C."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection
        self._functions: list[str] = []

    def rows(self, query: str) -> list[Any]:
        """Run a statement, and give its rows, if any."""
        return self._watched(lambda: self._connection.execute(query).fetchall())

    def arrays(self, query: str) -> list[AnyArray]:
        """The columns of a result, masked where they have NULL."""
        columns = self._watched(lambda: self._connection.sql(query).fetchnumpy())
        return list(columns.values())

    def describe(self, table: str) -> list[tuple[str, str]]:
        """The name and the type of each column."""
        query = f"FROM {table} LIMIT 0"
        described = self._watched(lambda: self._connection.execute(query).description)
        return [(name, str(kind)) for name, kind, *_ in described]

    def register(self, table: str, columns: Mapping[str, AnyArray]) -> None:
        """Let queries read these arrays as a table."""
        self._watched(lambda: self._connection.register(table, columns))

    def define(self, function: Callable[[int], object], returns: str) -> str:
        """Let queries call a function of one integer. It gives the name to call it by."""
        # Connections to the kept database share their functions.
        name = f"function_{os.urandom(8).hex()}"
        self._connection.create_function(name, function, ["BIGINT"], returns)
        self._functions.append(name)
        return name

    def close(self) -> None:
        """Forget the functions that were defined."""
        for name in self._functions:
            self._connection.remove_function(name)

    def _watched[Result](self, query: Callable[[], Result]) -> Result:
        """DuckDB can miss a signal for a whole scan, so it gets a thread and this one listens."""
        results: list[Result] = []
        errors: list[BaseException] = []
        done = Event()

        def run() -> None:
            try:
                results.append(query())
            except BaseException as error:
                errors.append(error)
            done.set()

        thread = Thread(target=run)
        try:
            thread.start()
            while not done.wait(_SECONDS_BETWEEN_CHECKS):
                pass
        finally:
            # More than once, since the query may not have begun.
            while thread.is_alive() and not done.is_set():
                self._connection.interrupt()
                done.wait(_SECONDS_BETWEEN_CHECKS)
        if errors:
            raise errors.pop()
        return results[0]


@contextmanager
def connect(size: int) -> Iterator[Database]:
    """A connection for `size` bytes, with temporary tables of its own and Python's own errors."""
    import duckdb

    try:
        with _kept(os.getpid()).cursor() if size <= _SMALL_BYTES else _open() as connection:
            database = Database(connection)
            database.rows("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            with closing(database):
                yield database
    except duckdb.Error as error:
        kinds: dict[type, type[Exception]] = {
            duckdb.OutOfMemoryException: MemoryError,
            duckdb.IOException: OSError,
        }
        raise kinds.get(type(error), ValueError)(str(error).split("\n\n")[0]) from error
    except RuntimeError as error:
        # DuckDB's bindings have no class of their own for this.
        if "conversion error" not in str(error):
            raise
        raise ValueError("the file is damaged: some of its text is not UTF-8") from error


@cache
def _kept(process: int) -> DuckDBPyConnection:
    """A database that stays open. It starts no thread, which a forked child would wait for."""
    return _open(threads="1", async_threads="0")


def _open(**settings: str) -> DuckDBPyConnection:
    import duckdb

    return duckdb.connect(config={**_SETTINGS, **settings})


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """An SQL string that DuckDB can take only for this one local file: no URL, no pattern."""
    return literal(glob.escape(str(path.absolute())))
