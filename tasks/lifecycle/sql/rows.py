"""Between model instances and the values of plain SQL, for the hot paths.

Building a query costs the ORM several times what running it does. Everything else in Handrail uses querysets.
"""

import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar
from uuid import UUID

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState
from pydantic_core import to_json

Row = TypeVar("Row", bound=models.Model)
Convert = Callable[[Any], Any]
Rows = list[Sequence[Any]]

ON_SQLITE = settings.DATABASES[DEFAULT_DB_ALIAS]["ENGINE"].endswith("sqlite")

# Ends a query's conditions. The timeout has the database undo the change of a process that freezes or vanishes with the
# lock, or calls for that one device would take up every thread of every other. On SQLite a transaction is the lock.
LOCK_DEVICE = ""
if not ON_SQLITE:
    LOCK_DEVICE = f"""
        AND set_config('idle_in_transaction_session_timeout', '{settings.LOCK_IDLE_S}s', true) <> ''
        FOR NO KEY UPDATE OF device
    """

# By kind of field: how a value is read from its column, and how it is written. psycopg knows the other types itself.
_CONVERSIONS: dict[type, tuple[Convert, Convert]] = {
    models.JSONField: (json.loads, lambda value: to_json(value).decode()),
}
if ON_SQLITE:
    _CONVERSIONS |= {
        models.UUIDField: (UUID, attrgetter("hex")),
        models.BooleanField: (bool, bool),
        models.DateTimeField: (
            lambda stored: stored.replace(tzinfo=UTC),
            lambda moment: str(moment.astimezone(UTC).replace(tzinfo=None)),
        ),
    }


class Table(Generic[Row]):
    """One model's columns."""

    def __init__(self, model: type[Row]) -> None:
        fields = model._meta.concrete_fields
        self.model, self.name, self.key = model, model._meta.db_table, model._meta.pk.attname
        self.names = [field.attname for field in fields]  # which are the columns' names too
        self.inserted = tuple(field.attname for field in fields if not isinstance(field, models.AutoField))
        self.json_names = [field.attname for field in fields if isinstance(field, models.JSONField)]
        conversions = {field.attname: both for field in fields if (both := _conversion_of(field))}
        self._readers = {name: read for name, (read, _) in conversions.items()}
        self._writers = {name: write for name, (_, write) in conversions.items()}
        self._key_at = self.names.index(self.key)

    def columns(self, alias: str) -> str:
        return ", ".join(f'{alias}."{name}"' for name in self.names)

    def build(self, values: Sequence[Any]) -> Row | None:
        """None for the empty side of an outer join."""
        if values[self._key_at] is None:
            return None
        row = self.model.__new__(self.model)  # as unpickling does. A model's `__init__` costs ten times as much
        fields = vars(row)
        fields.update(zip(self.names, values, strict=True))
        for name, read in self._readers.items():
            if fields[name] is not None:
                fields[name] = read(fields[name])
        row._state = ModelState()
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
        return row

    def stored(self, row: Row, names: Sequence[str]) -> list[Any]:
        values, writers = vars(row), self._writers
        return [
            writers[name](value) if (value := values[name]) is not None and name in writers else value for name in names
        ]


table_of: Callable[[type[models.Model]], Table[Any]] = cache(Table)


def _conversion_of(field: Any) -> tuple[Convert, Convert] | None:
    while field.is_relation:
        field = field.target_field
    return next((both for kind, both in _CONVERSIONS.items() if isinstance(field, kind)), None)


class Statement(NamedTuple):
    sql: str
    values: Sequence[Any]


class Unread(BaseException):
    """Stops work on the event loop that needs rows. It is no `Exception`, so that the work does not catch it."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement


class Answers(dict[Statement, Rows]):
    """The rows that have been fetched for work on the event loop."""

    def __missing__(self, statement: Statement) -> NoReturn:
        raise Unread(statement)


answers: ContextVar[Answers | None] = ContextVar("answers", default=None)


def run(sql: str, *values: Any) -> Rows:
    """Run one statement, prepared, and return its rows as the database gives them."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    rows: Rows = connection.run_prepared(sql, values)
    return rows


def select(sql: str, key: UUID | str) -> Rows:
    """Run a query, or on the event loop take its rows from those that have been fetched."""
    statement = Statement(sql, (stored_key(key),))
    fetched = answers.get()
    return run(sql, *statement.values) if fetched is None else fetched[statement]


def stored_key(key: UUID | str) -> UUID | str:
    return key.hex if ON_SQLITE and isinstance(key, UUID) else key


def read(sql: str, key: UUID | str, *kinds: type[models.Model]) -> list[Any] | None:
    """The query's first row: an instance or None for each of `kinds`, and then its further columns."""
    for row in select(sql, key):
        found, start = [], 0
        for table in map(table_of, kinds):
            found.append(table.build(row[start : start + len(table.names)]))
            start += len(table.names)
        return [*found, *row[start:]]
    return None


def as_moment(stored: datetime) -> datetime:
    """For a time that `run` returns. SQLite's have no zone."""
    return stored.replace(tzinfo=UTC) if stored.tzinfo is None else stored
