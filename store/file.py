"""The project as a file: its connection, transactions and lock."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from polbias_tui.command_lines import on_project
from polbias_tui.errors import PolbiasError
from polbias_tui.store.connection import PRIVATE, connect, explain_sqlite_errors, private_copy, side_file
from polbias_tui.text import well_formed

IN = "IN (SELECT value FROM json_each(?))"
_LONGEST_ENDING = 20
_JSON_COLUMNS = {
    "runs": ("sampling", "plans", "instruments", "notes", "environment"),
    "answers": ("adjusted", "probabilities"),
    "annotations": ("scores", "spans"),
    "estimates": ("estimates", "units", "inputs"),
}


def now() -> str:
    """Return the present time in UTC, as the ISO timestamp that a project stores."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class ProjectFile:
    """An open project file.

    Reading never changes the file. A file of an older format is read through an upgraded temporary copy, and
    is itself upgraded at the first write.
    """

    def __init__(self, path: Path, create: bool = False, copy: bool = False) -> None:
        """Open the project. With `copy`, all work is done on a temporary copy, and none of it is kept."""
        self.path = path
        try:
            self._new = not path.is_file()
            if self._new and not create:
                start = on_project("audit MODEL", path)
                raise PolbiasError(f"There is no project at {path}. Start one with {start}.")
            if self._new:
                # This fails now, and not later, if the name is too long to take a side file's ending.
                with suppress(FileNotFoundError):
                    side_file(path, "x" * _LONGEST_ENDING).stat()
                path.touch(PRIVATE)
            self._modified = path.stat().st_mtime_ns
        except OSError as error:
            cause = "its folder is missing" if isinstance(error, FileNotFoundError) else error.strerror
            raise PolbiasError(f"Cannot use {path}: {cause}. Choose another with --project.") from error
        current = None if copy else connect(path, upgrade=create)
        self.db = current or private_copy(path, untouched=copy)
        self.older, self._detached = current is None and not copy, copy

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Close the project. A new one whose first use failed is deleted, so that no empty file is left."""
        if failure and self._new:
            with suppress(sqlite3.Error, OSError):
                self._discard_if_unused()
        self.close()

    def close(self) -> None:
        self.db.close()

    def _discard_if_unused(self) -> None:
        """Delete a new project in which no run was ever made, unless another process has it open.

        SQLite leaves WAL mode only for a file's sole user, and the exclusive lock then keeps others out.
        """
        self.db.execute("PRAGMA busy_timeout = 0")
        self.db.execute("PRAGMA locking_mode = EXCLUSIVE")
        self.db.execute("BEGIN EXCLUSIVE")
        (used,) = self.db.execute(
            "SELECT EXISTS (SELECT 1 FROM runs UNION SELECT 1 FROM removed_runs)"
        ).fetchone()
        self.db.conn.rollback()
        if not used and self.db.execute("PRAGMA journal_mode = DELETE").fetchone() == ("delete",):
            for ending in ("", "-journal", "-shm", ".lock"):
                side_file(self.path, ending).unlink(missing_ok=True)

    def detach(self) -> None:
        """Send all later writes to a temporary copy, so that none of them is kept."""
        if not (self.older or self._detached):
            self.db.close()
            self.db = private_copy(self.path)
        self.older, self._detached = False, True

    def _reconnect(self, upgrade: bool) -> None:
        """Switch from the temporary copy to the file itself, if that is in the current format or `upgrade` is
        true.
        """
        if current := connect(self.path, upgrade):
            self.db, self.older = current, False

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all of the block's writes, or none of them. Transactions may be nested."""
        if self.older:
            self._reconnect(upgrade=True)
        with explain_sqlite_errors(self.path):
            outermost = not self.db.conn.in_transaction
            with self.db.atomic():
                if outermost:
                    # This empty write takes the lock now. SQLite would not wait for the lock in a
                    # transaction that has already read something.
                    self.db.execute("DELETE FROM activity WHERE 0")
                yield

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Hold the lock that lets only one audit or import run on the project at a time.

        The operating system releases the lock if the process dies.
        """
        if self._detached:
            yield
            return
        lock = FileLock(side_file(self.path, ".lock"), timeout=0.5, mode=PRIVATE)
        try:
            lock.acquire()
        except Timeout as error:
            raise PolbiasError(
                f"An audit or import is already running on {self.path}. Wait for it, or stop it first."
            ) from error
        except OSError as error:
            raise PolbiasError(
                f"Cannot write beside {self.path}: {error.strerror}. Move the project to a writable folder."
            ) from error
        try:
            if self.older:
                self._reconnect(upgrade=True)
            yield
        finally:
            lock.release()

    def checkpoint(self) -> None:
        """Move everything from SQLite's log into the main file, so that a copy of that file alone is
        complete.
        """
        with explain_sqlite_errors(self.path):
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def is_sound(self) -> bool:
        """Tell whether the file's pages and its stored JSON are undamaged. This reads the whole file."""
        invalid_json_queries = (
            f"SELECT 1 FROM {table} WHERE NOT json_valid({column})"
            for table, columns in _JSON_COLUMNS.items()
            for column in columns
        )
        with explain_sqlite_errors(self.path):
            intact = self.db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
            return intact and not any(self.db.execute(sql).fetchone() for sql in invalid_json_queries)

    def revision(self) -> int:
        """Return a number that changes whenever another connection commits."""
        if self.older and self.path.stat().st_mtime_ns != self._modified:
            self._reconnect(upgrade=False)
        return 0 if self.older else int(self.db.execute("PRAGMA data_version").fetchone()[0])

    def _query(self, sql: str, parameters: Sequence[Any] = ()) -> Iterator[dict[str, Any]]:
        """Run a query and yield each row as a dictionary, turning SQLite's errors into messages."""
        with explain_sqlite_errors(self.path):
            # `db.query` would set a savepoint each time, which makes the search index write itself out.
            cursor = self.db.execute(sql, _storable(parameters))
            names = [column[0] for column in cursor.description]
            for values in cursor:
                yield dict(zip(names, values, strict=True))

    def _write(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Run a statement inside the caller's transaction, and return the id of any row that it inserts."""
        return self.db.execute(sql, _storable(parameters)).lastrowid or 0

    def _insert(self, table: str, row: Mapping[str, Any], on_conflict: str = "ABORT") -> int:
        """Insert one row inside the caller's transaction, and return its id.

        `on_conflict` is SQLite's word for what to do with a duplicate, such as IGNORE.
        """
        return self._write(insert_statement(table, tuple(row), on_conflict), [*row.values()])

    def _update(self, table: str, id_: int, row: Mapping[str, Any]) -> None:
        """Set these columns of the row with this id, inside the caller's transaction."""
        columns = ", ".join(f'"{name}" = ?' for name in row)
        self._write(f"UPDATE {table} SET {columns} WHERE id = ?", [*row.values(), id_])


@cache
def insert_statement(table: str, columns: tuple[str, ...], on_conflict: str) -> str:
    """Return the SQL that inserts one row with these columns."""
    names, marks = ", ".join(f'"{name}"' for name in columns), ", ".join("?" * len(columns))
    return f"INSERT OR {on_conflict} INTO {table} ({names}) VALUES ({marks})"


def _storable(values: Sequence[Any]) -> list[Any]:
    """Replace the halves of surrogate pairs in strings, which SQLite cannot store."""
    return [well_formed(v) if isinstance(v, str) and not v.isascii() else v for v in values]
