"""The hot paths' queries, compiled by the ORM once instead of on every call.

Building and compiling a query costs Django several times what running it does. Everything else in Handrail uses
plain querysets; use these only where `make bench` shows a gain.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import CharField, Expression, Field, Model, QuerySet, UUIDField
from django.db.models.query import get_related_populators

Row = TypeVar("Row")

ROWS_A_STATEMENT = 4


class Argument(Expression):
    """Stands in a queryset for the value that is given when it runs."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


AN_ID = Argument(UUIDField())
A_HASH = Argument(CharField())


class Compiled(Generic[Row]):
    """A queryset of models, or of `values_list` tuples. Calling it with its argument returns the rows."""

    def __init__(self, queryset: QuerySet[Any, Row]) -> None:
        self._queryset = queryset

    def __call__(self, value: object) -> list[Row]:
        connection = connections[DEFAULT_DB_ALIAS]
        sql, params, converters, build = self._plan
        given = [p.output_field.get_db_prep_value(value, connection) if isinstance(p, Argument) else p for p in params]
        rows = [list(row) for row in _run(connection, sql, given).fetchall()]
        for row in rows:
            for position, (functions, column) in converters:
                for convert in functions:
                    row[position] = convert(row[position], column, connection)
        return [build(row) for row in rows]

    def first(self, value: object) -> Row | None:
        return next(iter(self(value)), None)

    @cached_property
    def _plan(self) -> tuple[str, Sequence[Any], list[Any], Callable[[list[Any]], Any]]:
        query = self._queryset.query.chain()
        compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        columns = [column for column, _, _ in compiler.select]
        converters = list(compiler.get_converters(columns).items())
        if query.values_select:
            return sql, params, converters, tuple

        model, own = compiler.klass_info["model"], compiler.klass_info["select_fields"]
        names = [columns[position].target.attname for position in own]
        # The stubs describe a later Django.
        related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

        def build(row: list[Any]) -> Any:
            instance = model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
            for populator in related:
                populator.populate(row, instance)
            return instance

        return sql, params, converters, build


def insert(rows: Sequence[Model]) -> None:
    """Like `bulk_create`, for rows of one model. An automatic key is not read back."""
    # A few at a time, so that there are only a few statements to keep prepared.
    for start in range(0, len(rows), ROWS_A_STATEMENT):
        some = rows[start : start + ROWS_A_STATEMENT]
        _execute(*_insert_statement(type(some[0]), len(some)), some)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: Model, changed: tuple[str, ...]) -> None:
    """Like `save(update_fields=changed)`."""
    _execute(*_update_statement(type(row), changed), [row])


def _execute(sql: str, fields: Sequence["Field[Any, Any]"], rows: Sequence[Model]) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for row in rows for field in fields]
    _run(connection, sql, values)


def _run(connection: Any, sql: str, params: list[Any]) -> Any:
    cursor = connection.cursor_for(sql)
    cursor.execute(sql, params)
    return cursor


@cache
def _insert_statement(model: type[Model], count: int) -> tuple[str, list["Field[Any, Any]"]]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * count)
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES {values}', fields


@cache
def _update_statement(model: type[Model], changed: tuple[str, ...]) -> tuple[str, list["Field[Any, Any]"]]:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields, key = [by_name[name] for name in changed], model._meta.pk
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{model._meta.db_table}" SET {assignments} WHERE "{key.column}" = %s', [*fields, key]
