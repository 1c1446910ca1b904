"""SQLite, with this process's writers queued on a lock. SQLite's own sleep-and-retry starves some of them."""

import threading
from collections.abc import Sequence
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

WAIT_S = 30
PURGE_WAIT_MS = 100  # for readers, while every writer waits in turn

_writing = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    _is_writing = False

    def run_prepared(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Run a statement. SQLite keeps it prepared by itself."""
        with self.cursor() as cursor:
            return list(cursor.execute(sql, values).fetchall())

    def purge_log(self) -> bool:
        """Move the write-ahead log into the file and empty it. False if a reader, such as a backup, still needs it."""
        if self.in_atomic_block:
            return False
        with _writing, self.cursor() as cursor:
            cursor.execute(f"PRAGMA busy_timeout={PURGE_WAIT_MS}")
            try:
                busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                cursor.execute(f"PRAGMA busy_timeout={WAIT_S * 1000}")
        return not busy

    def _start_transaction_under_autocommit(self) -> None:
        if not _writing.acquire(timeout=WAIT_S):
            raise OperationalError("database is locked")
        self._is_writing = True
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._let_next_write()
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]  # if this fails, Django rolls back next
        self._let_next_write()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._let_next_write()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._let_next_write()

    def _let_next_write(self) -> None:
        if self._is_writing:
            self._is_writing = False
            _writing.release()
