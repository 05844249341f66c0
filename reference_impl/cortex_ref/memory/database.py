"""One SQLite connection, shared by threads, on a file that other processes may use too."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from cortex_ref.memory import schema
from cortex_ref.memory.errors import Unavailable
from cortex_ref.memory.fields import Fields, Record, timestamp

Clock = Callable[[], float]
BUSY_SECONDS = 5


class Database:
    def __init__(self, path: str | Path, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.RLock()
        try:
            self._open(path)
        except (OSError, sqlite3.Error, Unavailable) as error:
            raise Unavailable(f"cannot use the database {path}: {error}") from error

    def _open(self, path: str | Path) -> None:
        if path != ":memory:":
            _create_private(Path(path))
        self._connection = sqlite3.connect(
            path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        with ExitStack() as on_failure:
            on_failure.callback(self._connection.close)
            self._connection.row_factory = sqlite3.Row
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.execute("PRAGMA synchronous = FULL")
            with self.transaction():
                schema.migrate(self._connection)
            # Only now: a file that is not ours must stay as it was.
            self._use_write_ahead_log()
            on_failure.pop_all()

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for the lock that this switch needs.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def now(self, seconds_ago: float = 0) -> str:
        return timestamp(datetime.fromtimestamp(self._clock() - seconds_ago, UTC))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit on leaving the block, or roll back if it raises. An inner block joins the outer."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.rows("BEGIN IMMEDIATE")
            try:
                yield
                self.rows("COMMIT")
            finally:
                self._connection.rollback()

    def rows(self, sql: str, *parameters: object) -> list[Record]:
        with self._lock:
            try:
                return [dict(row) for row in self._connection.execute(sql, parameters)]
            except sqlite3.OperationalError as error:
                raise Unavailable(f"SQLite failed: {error}") from error

    def insert(self, table: str, values: Fields, *, replace: bool = False) -> int:
        """Return the new row's id. `table` and the keys are SQL, so never a caller's text."""
        marks = ", ".join("?" * len(values))
        verb = "REPLACE" if replace else "INSERT"
        with self.transaction():
            self.rows(f"{verb} INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values())
            return int(self.rows("SELECT last_insert_rowid() AS id")[0]["id"])

    def wipe_deleted(self) -> None:
        """SQLite leaves deleted text in the search index, in free space and in the log. Rewrite them."""
        try:
            with self._lock:
                # Not 'optimize': in SQLite 3.40, 2,000 of those corrupt the index.
                self.rows("INSERT INTO observations_fts (observations_fts) VALUES ('rebuild')")
                self.rows("VACUUM")
                self._empty_log()
        except Unavailable as error:
            raise Unavailable(
                f"it is deleted, but its text is still in the database's files ({error}); delete it again"
            ) from error

    def _empty_log(self) -> None:
        # SQLite waits for readers and writers, but not for another checkpoint.
        deadline = time.monotonic() + BUSY_SECONDS
        while self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0]["busy"]:
            if time.monotonic() > deadline:
                raise Unavailable("another program is in the middle of using them")
            time.sleep(0.01)

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def _create_private(path: Path) -> None:
    # Closing a descriptor drops this process's SQLite locks, so never open a file that exists.
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
