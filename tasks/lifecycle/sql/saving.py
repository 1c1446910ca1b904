"""Saving what a change wrote. On PostgreSQL, its writes to different tables go as one statement."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import Model

from tasks.lifecycle.sql.rows import LOCK_DEVICE, ON_SQLITE, Statement, Table, run, table_of
from tasks.lifecycle.sql.sharing import Trips
from tasks.lifecycle.sql.threads import in_thread

ROWS_AN_INSERT = 4  # so that there are only a few statements to keep prepared


class Shape(NamedTuple):
    """All that a write's SQL depends on."""

    table: Table[Any]
    columns: tuple[str, ...]
    new_rows: int  # 0 for an update


class Write(NamedTuple):
    shape: Shape
    values: list[Any]


class IfUnchanged(NamedTuple):
    """A change that was made with no lock."""

    version: int  # of its device, as it was read
    writes: list[Write]  # the device's comes first


def update(row: Model, names: Sequence[str]) -> Write:
    table = table_of(type(row))
    return Write(Shape(table, tuple(names), 0), table.stored(row, [*names, table.key]))


def inserts(rows: Sequence[Model]) -> Iterator[Write]:
    """For rows of one model. An automatic key is not read back."""
    for start in range(0, len(rows), ROWS_AN_INSERT):
        some, table = rows[start : start + ROWS_AN_INSERT], table_of(type(rows[0]))
        values = [value for row in some for value in table.stored(row, table.inserted)]
        for row in some:
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
        yield Write(Shape(table, table.inserted, len(some)), values)


def save(writes: Sequence[Write]) -> None:
    """Within a transaction. Writes to one table happen in order, and foreign keys are checked at the commit."""
    together: dict[Table[Any], Write] = {}
    for write in writes:
        if together and (ON_SQLITE or write.shape.table in together):
            _send(list(together.values()))
            together.clear()
        together[write.shape.table] = write
    _send(list(together.values()))


def can_be_conditional(writes: Sequence[Write]) -> bool:
    """Whether they can go as one statement, in which two updates, or an update and an insert, have no order."""
    return 0 < len(writes) == len({write.shape.table for write in writes})


async def save_each_if_unchanged(changes: Sequence[IfUnchanged], trips: Trips) -> list[bool]:
    """In one commit, save each whose device still has that version and is not locked. Says which those were."""
    if ON_SQLITE:
        return await in_thread(transaction.atomic(lambda: [_save_one_by_one(*change) for change in changes]))
    return [bool(rows) for rows in await trips.run([_as_one_statement(*change) for change in changes])]


def _as_one_statement(version: int, writes: list[Write]) -> Statement:
    values = [*writes[0].values, version, *(value for write in writes[1:] for value in write.values)]
    return Statement(_all_if_unchanged(*(write.shape for write in writes)), values)


def _save_one_by_one(version: int, writes: list[Write]) -> bool:
    of_device, *others = writes
    if not run(_if_unchanged(of_device.shape), *of_device.values, version):
        return False
    for write in others:
        _send([write])
    return True


def _send(writes: list[Write]) -> None:
    run(_all(*(write.shape for write in writes)), *(value for write in writes for value in write.values))


def _statement(shape: Shape, only_with: str = "") -> str:
    """`only_with` names a result of one row or none, and the write happens only if there is one."""
    table, columns, new_rows = shape
    if not new_rows:
        assignments = ", ".join(f'"{column}" = %s' for column in columns)
        condition = f" AND EXISTS (SELECT 1 FROM {only_with})" if only_with else ""
        return f"UPDATE {table.name} SET {assignments} WHERE {table.key} = %s{condition}"
    names, marks = ", ".join(f'"{column}"' for column in columns), ", ".join(["%s"] * len(columns))
    if not only_with:
        return f"INSERT INTO {table.name} ({names}) VALUES " + ", ".join([f"({marks})"] * new_rows)
    typed = f"SELECT {names} FROM {table.name} WHERE false"  # or a union would take each value for text
    return f"INSERT INTO {table.name} ({names}) {typed}" + f" UNION ALL SELECT {marks} FROM {only_with}" * new_rows


@cache
def _all(*shapes: Shape) -> str:
    *others, last = map(_statement, shapes)
    parts = ", ".join(f"write_{number} AS ({statement})" for number, statement in enumerate(others))
    return f"WITH {parts} {last}" if others else last


@cache
def _if_unchanged(of_device: Shape) -> str:
    if ON_SQLITE:
        return f"{_statement(of_device)} AND version = %s RETURNING 1"
    # It never waits, since the changes of other phones share its transaction.
    free = f"SELECT 1 FROM devices_device device WHERE device.id = devices_device.id {LOCK_DEVICE} SKIP LOCKED"
    return f"{_statement(of_device)} AND version = %s AND EXISTS ({free}) RETURNING 1"


@cache
def _all_if_unchanged(of_device: Shape, *others: Shape) -> str:
    parts = "".join(f", write_{number} AS ({_statement(shape, 'locked')})" for number, shape in enumerate(others))
    return f"WITH locked AS ({_if_unchanged(of_device)}){parts} SELECT 1 FROM locked"
