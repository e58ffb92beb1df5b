"""DuckDB, kept off the network and out of the working folder."""

from __future__ import annotations

import glob
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, TypeVar

from pathkin._arrays import AnyArray

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_Result = TypeVar("_Result")

_SETTINGS = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
    "temp_directory": "",
}
_SECONDS_BETWEEN_CHECKS = 0.05

_shared: ContextVar[Callable[[], DuckDBPyConnection] | None] = ContextVar("shared", default=None)


class Database:
    """A connection whose queries answer Ctrl-C."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection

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

    def _watched(self, query: Callable[[], _Result]) -> _Result:
        """DuckDB can miss a signal for a whole scan, so it gets a thread and this one listens."""
        results: list[_Result] = []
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
def connect() -> Iterator[Database]:
    """A connection in memory, with temporary tables of its own and Python's own errors."""
    import duckdb

    try:
        with shared().cursor() if (shared := _shared.get()) else _open() as connection:
            database = Database(connection)
            database.rows("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
            yield database
    except duckdb.Error as error:
        kinds: dict[type, type[Exception]] = {
            duckdb.OutOfMemoryException: MemoryError,
            duckdb.IOException: OSError,
        }
        raise kinds.get(type(error), ValueError)(str(error).split("\n\n")[0]) from error


@contextmanager
def one_database() -> Iterator[None]:
    """Let the connections within share a database, which takes longer to open than a small file."""
    with ExitStack() as stack:
        token = _shared.set(cache(lambda: stack.enter_context(_open())))
        stack.callback(_shared.reset, token)
        yield


def _open() -> DuckDBPyConnection:
    import duckdb

    return duckdb.connect(config=dict(_SETTINGS))


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """An SQL string that DuckDB can take only for this one local file: no URL, no pattern."""
    return literal(glob.escape(str(path.absolute())))
