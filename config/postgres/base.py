"""PostgreSQL, with prepared statements for the hot paths, and a pool that recovers from a restart at once."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg.adapt import AdaptersMap, PyFormat, Transformer
from psycopg.pq import ConnStatus, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult
from psycopg.types.string import TextLoader
from psycopg_pool import ConnectionPool

# psycopg's own loaders, which are compiled. Django's for times only adds the zone, which here is UTC anyway.
_ADAPTERS = AdaptersMap(psycopg.adapters)
_ADAPTERS.register_loader("jsonb", TextLoader)


class Statements:
    """A connection's prepared statements. Each runs in one call of libpq.

    A cursor gives up Python's lock several times for each, and on a busy server must queue for it every time.
    """

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._libpq = connection, connection.pgconn
        self._values = Transformer(_ADAPTERS)
        self._names: dict[str, bytes] = {}
        # Behind a pooler, the next transaction may be in a session that prepared nothing.
        self.are_kept = not _is_through_pooler(connection)

    def execute(self, sql: str, values: Sequence[Any]) -> list[Any]:
        self._query = SimpleNamespace(query=sql.encode())  # where Django looks when it logs a cursor's query
        if not self._connection.autocommit and self._libpq.transaction_status == TransactionStatus.IDLE:
            self._checked(self._libpq.exec_(b"BEGIN"))
        dumped: Any = self._values.dump_sequence(values, [PyFormat.TEXT] * len(values))  # its stubs omit NULL
        if self.are_kept:
            result = self._libpq.exec_prepared(self._names.get(sql) or self._prepare(sql), dumped)
        else:
            result = self._libpq.exec_params(_numbered(sql), dumped)
        self._values.set_pgresult(self._checked(result))
        return self._values.load_rows(0, result.ntuples, tuple)

    def _prepare(self, sql: str) -> bytes:
        name = b"handrail_%d" % len(self._names)
        self._checked(self._libpq.prepare(name, _numbered(sql)))
        self._names[sql] = name
        return name

    def _checked(self, result: PGresult) -> PGresult:
        if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
            return result
        if self._libpq.status == ConnStatus.BAD:
            raise psycopg.OperationalError(result.get_error_message())
        raise psycopg.errors.error_from_result(result)


class DatabaseWrapper(base.DatabaseWrapper):
    def purge_log(self) -> bool:
        """PostgreSQL's files are its administrator's: it clears old rows as it vacuums."""
        return True

    def run_prepared(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Django's own cursors put the values into the text, which suits queries whose best plan depends on them."""
        self.ensure_connection()
        rows: list[Any] = self._prepare_cursor(self.connection.statements).execute(sql, values)  # type: ignore[attr-defined]
        return rows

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
        """A server's cursor cannot outlive its transaction behind a pooler."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()


def _is_through_pooler(connection: psycopg.Connection[Any]) -> bool:
    """PgBouncer and its kind greet a client with a process id of their own making."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)


def _numbered(sql: str) -> bytes:
    return (sql % tuple(f"${number + 1}" for number in range(sql.count("%s")))).encode()
