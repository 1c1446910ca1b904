"""PostgreSQL, with prepared statements for the hot paths, and a pool that recovers from a restart at once."""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool

from config.postgres.statements import Statements


class LoopConnection:
    """One of the pool's connections, lent to the event loop for one caller at a time. An error closes it."""

    def __init__(self, database: "DatabaseWrapper") -> None:
        self._pool, self._errors = database.pool, database.wrap_database_errors
        with self._errors:
            self._connection = database.get_new_connection(database.get_connection_params())

    def is_open(self) -> bool:
        if not self._connection.closed and self._connection.statements.has_been_dropped():
            self.close()
        return not self._connection.closed

    async def run(self, statements: Sequence[tuple[str, Sequence[Any]]]) -> list[list[Any]]:
        try:
            with self._errors:
                rows: list[list[Any]] = await self._connection.statements.execute_all(statements)
        except BaseException:
            self.close()
            raise
        return rows

    def close(self) -> None:
        self._connection.pgconn.finish()
        self._pool.putconn(self._connection)


class DatabaseWrapper(base.DatabaseWrapper):
    def purge_log(self) -> bool:
        """Do nothing. PostgreSQL's files are its administrator's: it clears old rows as it vacuums."""
        return True

    def run_prepared(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Run a statement that is planned once. A query whose best plan depends on its values needs a cursor."""
        self.ensure_connection()
        rows: list[Any] = self._prepare_cursor(self.connection.statements).execute(sql, values)  # type: ignore[attr-defined]
        return rows

    def lend_to_the_loop(self) -> LoopConnection:
        return LoopConnection(self)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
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
        connection.statements = Statements(connection)  # type: ignore[attr-defined]
        return super()._configure_connection(connection)  # type: ignore[misc]

    def chunked_cursor(self) -> Any:
        """Use a server's cursor only within a transaction, since behind a pooler it cannot outlive one."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
