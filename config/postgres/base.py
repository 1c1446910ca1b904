"""PostgreSQL, with prepared statements for the hot paths, and a pool that recovers from a restart at once."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    def cursor_for(self, statement: str) -> Any:
        """A lasting cursor, for one statement that runs again and again.

        The server plans the statement once, and psycopg works out its types once. Django's own cursors put the values
        into the text, which suits the queries whose best plan depends on them.
        """
        self.ensure_connection()
        if statement not in self._cursors:
            with self.wrap_database_errors:
                self._cursors[statement] = psycopg.Cursor(self.connection)
        return self._prepare_cursor(self._cursors[statement])  # type: ignore[attr-defined]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._cursors: dict[str, psycopg.Cursor[Any]] = {}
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
