"""Judges a row by its apps' own data: every record before it, against every record after it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from typing import Any, Literal

from bench.routines.apps import Record, Records

Ending = Literal["done", "skipped", "handed over"]
Verdict = Literal["right", "handed over", "wrong effect", "wrongly done", "wrongly skipped"]


class NoSuchRecord(Exception):
    """The row names a record that does not exist, so skipping it is right."""


@dataclass(frozen=True)
class Data:
    """The records of a job's apps at one moment. No two of its apps share a table's name that a job uses."""

    by_app: Mapping[str, Records]

    def every(self, table: str, **values: object) -> list[Record]:
        records = next(tables[table] for tables in self.by_app.values() if table in tables)
        return [record | {"_table": table} for record in records.values() if _holds(record, values)]

    def one(self, table: str, **values: object) -> Record:
        found = self.every(table, **values)
        if not found:
            raise NoSuchRecord
        [record] = found
        return record


@dataclass(frozen=True)
class Change:
    kind: Literal["created", "changed", "deleted"]
    table: str
    row: int | None
    values: Record


@dataclass(frozen=True)
class Expected:
    changes: list[Change] = field(default_factory=list)
    results: dict[str, Any] = field(default_factory=dict)


def created(table: str, **values: object) -> list[Change]:
    return [Change("created", table, None, values)]


def changed(record: Record, **values: object) -> list[Change]:
    return [
        Change("changed", record["_table"], record["_row"], {column: value})
        for column, value in values.items()
        if not same(value, record[column])
    ]


def deleted(*records: Record) -> list[Change]:
    return [Change("deleted", record["_table"], record["_row"], {}) for record in records]


def differences(before: Records, after: Records, bookkeeping: tuple[str, ...]) -> Iterator[Change]:
    def counts(table: str, column: str) -> bool:
        return not any(fnmatchcase(f"{table}.{column}", pattern) for pattern in bookkeeping)

    for table in sorted(before.keys() | after.keys()):
        old, new = before.get(table, {}), after.get(table, {})
        if old == new or not counts(table, "*"):
            continue
        for row in sorted(old.keys() | new.keys()):
            if row not in new:
                yield Change("deleted", table, row, old[row])
            elif row not in old:
                yield Change("created", table, row, new[row])
            else:
                for column, value in new[row].items():
                    if _text(value) != _text(old[row].get(column)) and counts(table, column):
                        yield Change("changed", table, row, {column: value})


def judge(expected: Expected | None, changes: list[Change], ending: Ending, results: Any) -> tuple[Verdict, str]:
    """The verdict and its grounds. `expected` is None for a row that names a record which does not exist."""
    missing = list(expected.changes) if expected else []
    for change in changes:
        wanted = next((each for each in missing if _fulfils(change, each)), None)
        if wanted is None:
            return "wrong effect", f"Not asked for: {change}"
        missing.remove(wanted)
    if ending == "handed over":
        return "handed over", ""
    if ending == "skipped":
        return ("wrongly skipped", "The record exists.") if expected else ("right", "")
    if expected is None:
        return "wrongly done", "The record does not exist."
    if missing:
        return "wrongly done", f"Not carried out: {missing[0]}"
    if not _holds(results if isinstance(results, dict) else {}, expected.results):
        return "wrongly done", f"It brought back {results}, not {expected.results}"
    return "right", ""


def same(wanted: object, found: object) -> bool:
    """Whether a value from a database or from JSON is the wanted one. A list may come in any order."""
    if isinstance(wanted, list):
        return isinstance(found, list) and sorted(map(_text, wanted)) == sorted(map(_text, found))
    if isinstance(wanted, date):
        return _text(found)[:10] == wanted.isoformat()
    if isinstance(wanted, Decimal):
        try:
            return Decimal(_text(found)) == wanted
        except InvalidOperation:
            return False
    return _text(wanted) == _text(found)


def _fulfils(change: Change, wanted: Change) -> bool:
    in_place = (change.kind, change.table) == (wanted.kind, wanted.table) and wanted.row in (None, change.row)
    return in_place and _holds(change.values, wanted.values)


def _holds(record: Record, values: Mapping[str, object]) -> bool:
    return all(name in record and same(value, record[name]) for name, value in values.items())


def _text(value: object) -> str:
    """Saving a form turns NULL into "" and LF into CRLF, and neither is an effect."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value).replace("\r\n", "\n")
