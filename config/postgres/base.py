"""PostgreSQL, with prepared statements for the hot paths, and a pool that recovers from a restart at once."""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool

# psycopg's own loader is compiled. Django's only adds the time zone, which is the session's: UTC.
_TIMESTAMP = psycopg.adapters.types["timestamptz"].oid
_load_timestamp: Any = psycopg.adapters.get_loader(_TIMESTAMP, psycopg.pq.Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    def purge_log(self) -> bool:
        """PostgreSQL's files are its administrator's: it clears old rows as it vacuums."""
        return True

    def run_prepared(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """On a cursor kept for this statement, so the server plans it once and psycopg works out its types once.

        Django's own cursors put the values into the text, which suits the queries whose best plan depends on them.
        """
        self.ensure_connection()
        if sql not in self._prepared:
            with self.wrap_database_errors:
                cursor = psycopg.RawCursor(self.connection)
            cursor.adapters.register_loader(_TIMESTAMP, _load_timestamp)
            self._prepared[sql] = sql % tuple(f"${number}" for number in range(1, len(values) + 1)), cursor
        numbered, cursor = self._prepared[sql]
        self._prepare_cursor(cursor).execute(numbered, values)  # type: ignore[attr-defined]
        return [] if cursor.rownumber is None else cursor.fetchall()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._prepared: dict[str, tuple[str, psycopg.RawCursor[Any]]] = {}
        connection = super().get_new_connection(conn_params)
        if not self.pool:
            return connection
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # The pool's own check finds the broken connections one by one, and sleeps twice as long after each.
            self.pool.drain()
            self.pool.putconn(connection)
            return super().get_new_connection(conn_params)
        return connection

    def _configure_connection(self, connection: psycopg.Connection[Any]) -> Any:
        if _is_through_pooler(connection):
            connection.prepare_threshold = None  # the next transaction may be in a session that prepared nothing
        return super()._configure_connection(connection)  # type: ignore[misc]

    def chunked_cursor(self) -> Any:
        """A server's cursor cannot outlive its transaction behind a pooler."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()


def _is_through_pooler(connection: psycopg.Connection[Any]) -> bool:
    """PgBouncer and its kind greet a client with a process id of their own making."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)
