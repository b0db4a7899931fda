"""Keeps every reply as it arrives, so that nothing is paid for twice."""

import json
import sqlite3
import time
from pathlib import Path
from typing import Any

from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from judgekit.errors import StorageError
from judgekit.providers.base import Exchange

FILE_NAME = "store.sqlite"

# Numbered by position, and only ever appended to: users keep stores between releases.
MIGRATIONS = (
    """CREATE TABLE replies (
        key BLOB NOT NULL, attempt INTEGER NOT NULL, raw TEXT NOT NULL, sent TEXT NOT NULL,
        saved REAL NOT NULL, PRIMARY KEY (key, attempt))""",
)


def _is_locked(error: BaseException) -> bool:
    return isinstance(error, StorageError) and "locked" in str(error)


class Store:
    """A SQLite file that several runs may share. Each reply is its own transaction."""

    def __init__(self, location: Path) -> None:
        is_file = location.is_file() or location.suffix in (".sqlite", ".sqlite3", ".db")
        self.path = location if is_file else location / FILE_NAME
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, isolation_level=None, timeout=60)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"The store {self.path} can't be opened: {error}.") from None
        try:
            # Switching a new file to WAL ignores the busy timeout, so two runs starting together need this.
            retry = Retrying(
                retry=retry_if_exception(_is_locked), stop=stop_after_delay(30), wait=wait_random(0, 0.1), reraise=True
            )
            retry(self._execute, "PRAGMA journal_mode = WAL")
            self._execute("PRAGMA synchronous = NORMAL")
            self._migrate()
        except StorageError:
            self.close()
            raise

    def _migrate(self) -> None:
        if self._execute("PRAGMA user_version")[0][0] == len(MIGRATIONS):
            return
        self._execute("BEGIN IMMEDIATE")
        version = self._execute("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StorageError(f"The store {self.path} was written by a newer judgekit; upgrade to use it.")
        for statement in MIGRATIONS[version:]:
            self._execute(statement)
        self._execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        self._execute("COMMIT")

    def replies(self, key: bytes) -> list[Exchange]:
        """Every reply to a request, oldest first."""
        rows = self._execute("SELECT raw, sent FROM replies WHERE key = ? ORDER BY attempt", key)
        try:
            return [Exchange(json.loads(raw), json.loads(sent)) for raw, sent in rows]
        except ValueError as error:
            raise self._damaged(error) from None

    def add(self, key: bytes, reply: Exchange) -> None:
        self._execute(
            "INSERT INTO replies SELECT ?1, count(*), ?2, ?3, ?4 FROM replies WHERE key = ?1",
            key,
            json.dumps(reply.raw),
            json.dumps(reply.sent),
            time.time(),
        )

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"The store {self.path} can't be used: {error}. Replies saved so far are kept; free some space or "
                "mend the cause, then run again."
            ) from None
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> StorageError:
        return StorageError(
            f"The store {self.path} is damaged ({error}) and was left as it is. Rescue it with sqlite3's `.recover`, "
            "or move it aside to start afresh."
        )

    def close(self) -> None:
        self._database.close()
