"""The hot paths' prepared statements, run with as few calls of libpq as can be."""

import asyncio
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import psycopg
from psycopg.adapt import AdaptersMap, PyFormat, Transformer
from psycopg.pq import ConnStatus, Escaping, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult
from psycopg.types.string import TextLoader

# psycopg's own loaders, which are compiled. Django's for times only adds the zone, which here is UTC anyway.
_ADAPTERS = AdaptersMap(psycopg.adapters)
_ADAPTERS.register_loader("jsonb", TextLoader)


class Statements:
    """Prepares and runs the statements of one connection."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection, self._libpq = connection, connection.pgconn
        self._values, self._quote = Transformer(_ADAPTERS), Escaping(self._libpq).escape_literal
        self._names: dict[str, bytes] = {}
        # Behind a pooler, the next transaction may be in a session that prepared nothing.
        self.are_kept = not _is_through_pooler(connection)

    def execute(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Run one, in a thread. A cursor would give up Python's lock several times, and queue for it each time."""
        self._query = SimpleNamespace(query=sql.encode())  # where Django looks when it logs a cursor's query
        if not self._connection.autocommit and self._libpq.transaction_status == TransactionStatus.IDLE:
            self._checked(self._libpq.exec_(b"BEGIN"))
        if not self.are_kept:
            return self._rows(self._libpq.exec_params(_numbered(sql), self._dumped(values)))
        if sql not in self._names:
            self._checked(self._libpq.prepare(name := self._next_name(), _numbered(sql)))
            self._names[sql] = name
        return self._rows(self._libpq.exec_prepared(self._names[sql], self._dumped(values)))

    async def execute_all(self, statements: Sequence[tuple[str, Sequence[Any]]]) -> list[list[Any]]:
        """Run several that return rows, on the event loop, as one transaction. After an error, close the connection.

        They go as one message and not as a pipeline, so no lock is taken until the database has them all: a process
        that froze halfway through a pipeline would hold its locks with no time limit.
        """
        libpq, loop, results = self._libpq, asyncio.get_running_loop(), list[PGresult]()
        libpq.send_query(b";".join(self._as_text(*statement) for statement in statements))
        while libpq.flush():
            await _until_ready(libpq.socket, loop.add_writer, loop.remove_writer)
        while True:
            while libpq.is_busy():
                await _until_ready(libpq.socket, loop.add_reader, loop.remove_reader)
                libpq.consume_input()
            if (result := libpq.get_result()) is None:
                return [self._rows(result) for result in results]
            if self._checked(result).status == ExecStatus.TUPLES_OK:
                results.append(result)

    def has_been_dropped(self) -> bool:
        """Whether the idle connection is known to be over, without a trip to the database."""
        try:
            self._libpq.consume_input()  # the database's last words
            self._libpq.consume_input()  # and then the end
        except psycopg.OperationalError:
            return True
        return False

    def _as_text(self, sql: str, values: Sequence[Any]) -> bytes:
        literals = [b"NULL" if value is None else self._quote(value) for value in self._dumped(values)]
        if not self.are_kept:
            return sql.encode() % tuple(literals)
        preparing = b""
        if sql not in self._names:
            self._names[sql] = self._next_name()
            preparing = b"PREPARE %b AS %b;" % (self._names[sql], _numbered(sql))
        return b"%bEXECUTE %b(%b)" % (preparing, self._names[sql], b",".join(literals))

    def _next_name(self) -> bytes:
        return b"handrail_%d" % len(self._names)

    def _dumped(self, values: Sequence[Any]) -> Any:
        return self._values.dump_sequence(values, [PyFormat.TEXT] * len(values))

    def _rows(self, result: PGresult) -> list[Any]:
        self._values.set_pgresult(self._checked(result))
        return self._values.load_rows(0, result.ntuples, tuple)

    def _checked(self, result: PGresult) -> PGresult:
        if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
            return result
        if self._libpq.status == ConnStatus.BAD:
            raise psycopg.OperationalError(result.get_error_message())
        raise psycopg.errors.error_from_result(result)


async def _until_ready(socket: int, watch: Callable[..., object], stop: Callable[[int], object]) -> None:
    ready = asyncio.Event()
    watch(socket, ready.set)
    try:
        await ready.wait()
    finally:
        stop(socket)


def _is_through_pooler(connection: psycopg.Connection[Any]) -> bool:
    """Whether PgBouncer or its kind stands between. They greet a client with a process id of their own making."""
    return connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,)


def _numbered(sql: str) -> bytes:
    return (sql % tuple(f"${number + 1}" for number in range(sql.count("%s")))).encode()
