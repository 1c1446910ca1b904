"""`handrail`, with one of the tricks that lean on a library's internals switched off: without.py TRICK COMMAND..."""

# mypy: disable-error-code="method-assign, assignment, misc, attr-defined"

import sys
from typing import Any

import django
from django.db import transaction


def _prepared_statements() -> None:
    from config.postgres.base import DatabaseWrapper
    from tasks.lifecycle.sql import rows, sharing, threads

    def unprepared(self: DatabaseWrapper, query: str, values: list[Any]) -> Any:
        with self.cursor() as cursor:
            cursor.execute(query, values)
            return cursor.fetchall() if cursor.description else []

    def in_a_thread(self: sharing.Trips, statements: list[Any]) -> Any:
        return threads.in_thread(transaction.atomic(lambda: [rows.run(sql, *values) for sql, values in statements]))

    DatabaseWrapper.run_prepared, sharing.Trips.run = unprepared, in_a_thread


def _socket_timers() -> None:
    from config.serving.webserver import Socket, WebServer

    del Socket.onConnect, WebServer.timeout_checker, WebServer.application_checker


TRICKS = {"prepared_statements": _prepared_statements, "socket_timers": _socket_timers}


def program(trick: str) -> list[str]:
    return [sys.executable, "-m", "bench.speed.without", trick]


def main() -> None:
    from config import cli

    switch_off, set_up = TRICKS[sys.argv.pop(1)], django.setup

    def set_up_and_switch_off(*arguments: Any, **options: Any) -> None:
        django.setup = set_up
        set_up(*arguments, **options)
        switch_off()

    django.setup = set_up_and_switch_off
    cli.main()


if __name__ == "__main__":
    main()
