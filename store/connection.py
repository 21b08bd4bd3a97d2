"""Opening a project file, upgrading an older one, and saying clearly why one cannot be used."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock
from sqlite_utils import Database

from polbias_tui.errors import PolbiasError
from polbias_tui.files import explaining, remove_drafts, replacing
from polbias_tui.store.rows import MISSHAPEN
from polbias_tui.store.schema import APPLICATION_ID, FORMAT, migrations

PRIVATE = 0o600  # SQLite gives its side files the project's own mode
_WAIT_SECONDS = 30
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afp", "fuse.sshfs", "webdav", "davfs")
_PRAGMAS = ("foreign_keys = ON", "synchronous = FULL", "fullfsync = ON", "secure_delete = ON")
_KEPT_TABLES = ("runs", "prompts", "answers", "texts", "annotations", "estimates")
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again; nothing stored is lost",
    sqlite3.SQLITE_IOERR: "the disk refused a write, and may be full. Nothing stored is lost",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only. Copy it to a folder that you can write to",
    sqlite3.SQLITE_CANTOPEN: "its folder is read-only, or it is not yours. Choose another with --project",
    sqlite3.SQLITE_NOTADB: "it is not a polbias project. Choose another file with --project",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore a copy, or try the .recover command of sqlite3",
    sqlite3.SQLITE_BUSY: "an import or another program is writing to it. Try again when that has finished",
}


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the errors that a user can remedy into messages."""
    try:
        yield
    except sqlite3.Error as error:
        if cause := _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise PolbiasError(f"Cannot use {path}: {cause}.") from error
        raise


@contextmanager
def decoding(path: Path, what: str) -> Iterator[None]:
    """Turns stored JSON of the wrong shape into a message that names `what` was being read."""
    try:
        yield
    except MISSHAPEN as error:
        raise PolbiasError(f"Cannot use {path}: {what} is damaged. Restore a copy of the project.") from error


def beside(path: Path, ending: str) -> Path:
    return Path(f"{path.resolve()}{ending}")


def is_project(path: Path) -> bool:
    """By the header, where SQLite keeps a file's application id."""
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3") and int.from_bytes(header[68:]) == APPLICATION_ID


def is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)


def connect(path: Path, upgrade: bool) -> Database | None:
    """The file in the current format. None if it has an older one, and `upgrade` is false."""
    with explained(path):
        db = _opened(path)
        try:
            older = _format(db, path) < FORMAT
            if older and not upgrade:
                db.close()
                return None
            if older or (upgrade and beside(path, ".before-upgrade").exists()):
                _upgrade(db, path)
            return _configured(db)
        except BaseException:
            db.close()
            raise


def private_copy(path: Path, untouched: bool = False) -> Database:
    """The project in the current format, in a nameless temporary file that goes when it is closed.

    `untouched`: not even a log that a crash left beside the file is moved into it.
    """
    with explained(path), closing(_opened(path, writing=not untouched)) as original:
        _format(original, path)
        copy = Database(sqlite3.connect("", check_same_thread=False), execute_plugins=False)
        original.conn.backup(copy.conn)
        with decoding(path, "a record"):
            migrations.apply(copy)
        return _configured(copy)


def _opened(path: Path, writing: bool = True) -> Database:
    place = path.resolve()
    _refuse_network_drive(place)
    # WAL needs side files even to read; a finished project on read-only media has none.
    frozen = not (writing and is_writable(place)) and not beside(path, "-wal").exists()
    uri = place.as_uri() + ("?mode=ro&immutable=1" if frozen else "?mode=rw" if writing else "?mode=ro")
    connection = sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS, check_same_thread=False)
    return Database(connection, execute_plugins=False)


@contextmanager
def impatient(db: Database) -> Iterator[None]:
    """Someone at the keyboard must not be kept waiting for a long import."""
    db.execute("PRAGMA busy_timeout = 500")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")


def _configured(db: Database) -> Database:
    for pragma in _PRAGMAS:
        db.execute(f"PRAGMA {pragma}")
    return db


def _upgrade(db: Database, path: Path) -> None:
    """A copy of the older file is kept until the migrated one has been checked."""
    lock, backup = beside(path, ".setup"), beside(path, ".before-upgrade")
    with explaining(path), FileLock(lock, mode=PRIVATE):  # the app and a command may both find the file new
        try:
            if 0 < _format(db, path) < FORMAT:
                remove_drafts(backup)
                with replacing(backup, "An upgrade needs room for a copy of the project.") as draft:
                    draft.touch(PRIVATE)
                    with closing(sqlite3.connect(draft)) as copy:
                        db.conn.backup(copy)
            with suppress(OSError):  # another user's file
                path.chmod(PRIVATE)
            db.enable_wal()
            db.execute("PRAGMA secure_delete = ON")
            with decoding(path, "a record"):
                migrations.apply(db)
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if backup.exists():
                _check(db, path, backup)
                backup.unlink()
        finally:
            with suppress(OSError):
                lock.unlink()


def _check(db: Database, path: Path, backup: Path) -> None:
    with closing(sqlite3.connect(f"{backup.as_uri()}?immutable=1", uri=True)) as before:
        counts = [f"SELECT count(*) FROM {table}" for table in _KEPT_TABLES]
        whole = all(db.execute(sql).fetchone() >= before.execute(sql).fetchone() for sql in counts)
        (version,) = before.execute("PRAGMA user_version").fetchone()
        # People's labels were called spot checks until format 2, and a text could have several.
        sql = (
            "SELECT count(*) FROM labels" if version > 2 else "SELECT count(DISTINCT query) FROM spot_checks"
        )
        whole = (
            whole and db.execute("SELECT count(*) FROM labels").fetchone() >= before.execute(sql).fetchone()
        )
    faults = [*db.execute("PRAGMA quick_check"), *db.execute("PRAGMA foreign_key_check")]
    if not whole or faults != [("ok",)]:
        raise PolbiasError(f"{path} failed its check after an upgrade. {backup} is the project as it was.")


def _format(db: Database, path: Path) -> int:
    """The file's format, or 0 if it is new."""
    sql = "SELECT *, (SELECT count(*) FROM sqlite_master WHERE tbl_name != ?) FROM pragma_application_id, "
    owner, version, tables = db.execute(
        f"{sql} pragma_user_version", [migrations.migrations_table]
    ).fetchone()
    if owner != APPLICATION_ID and (owner or version or tables):
        raise PolbiasError(f"{path} is another program's database. Choose another file with --project.")
    if version > FORMAT:
        raise PolbiasError(
            f"{path} was written by a newer polbias (format {version}; this one reads up to {FORMAT}). "
            "Upgrade polbias to open it."
        )
    return int(version)


def _refuse_network_drive(place: Path) -> None:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if place.is_relative_to(mount.mountpoint)]
    nearest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
    if nearest and nearest.fstype.lower().startswith(_NETWORK_FILE_SYSTEMS):
        raise PolbiasError(
            f"{place} is on a network drive ({nearest.fstype}), where SQLite cannot lock it safely. "
            "Keep the project on a local disk, and copy it there when you are done."
        )
