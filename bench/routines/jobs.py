"""What a job is: a goal, its rows as a person writes them, and what each row must do to its apps' records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any, Literal

from babel.numbers import format_decimal

from bench.routines.apps import App
from bench.routines.judge import Data, Expected, NoSuchRecord

EXAMPLES, ROWS = 3, 20
PORT = 8000  # stands for the apps' port in all that is kept, since each run has its own
ABSENT = (2, EXAMPLES + 3, EXAMPLES + 14)  # the last example, and a tenth of the rows

Row = dict[str, Any]
Kind = Literal["create", "update", "delete", "read values", "read a list", "branch", "two apps"]

_TYPES = {str: "text", int: "whole number", Decimal: "sum", date: "date"}
_SCHEMAS: dict[str, dict[str, Any]] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "date": {"type": "string", "format": "date"},
    "list": {"type": "array", "items": {"type": "string"}},
}


@dataclass(frozen=True)
class Job:
    name: str
    kind: Kind
    apps: tuple[App, ...]
    goal: str  # with a {placeholder} for each column
    table: list[Row]  # the examples, then the rows
    expect: Callable[[Row, Data], Expected]
    results: dict[str, str] = field(default_factory=dict)
    straight: bool = True  # every row whose record exists takes the same steps, scrolling aside
    sums: str = "en"  # the locale in which its sheet writes sums
    dates: str = "%d %b %Y"

    @property
    def examples(self) -> list[Row]:
        return self.table[:EXAMPLES]

    @property
    def rows(self) -> list[Row]:
        return self.table[EXAMPLES:]

    @property
    def blind(self) -> bool:
        return self.folder.parents[1].name == "blind"

    @property
    def folder(self) -> Path:
        return self.apps[0].folder.parent / "kept" / self.name

    @property
    def program(self) -> Path:
        return self.folder / "program.txt"

    @property
    def baseline(self) -> Path:
        return self.folder / "driven.json"

    @property
    def prompt(self) -> str:
        return self.goal.format_map(
            {column: f"{{{column}}}" for column in self.table[0]} | {app.name: address(app) for app in self.apps}
        )

    @property
    def columns(self) -> dict[str, str]:
        return {column: _TYPES[type(value)] for column, value in self.table[0].items()}

    @property
    def output_schema(self) -> dict[str, Any] | None:
        if not self.results:
            return None
        properties = {name: _SCHEMAS[kind] for name, kind in self.results.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}

    def written(self, row: Row) -> dict[str, str]:
        """The row's cells, as they stand in its sheet."""

        def write(value: object) -> str:
            if isinstance(value, Decimal):
                return format_decimal(value, "#,##0.00", locale=self.sums)
            return value.strftime(self.dates) if isinstance(value, date) else str(value)

        return {column: write(value) for column, value in row.items()}

    def expected(self, row: Row, data: Data) -> Expected | None:
        try:
            return self.expect(row, data)
        except NoSuchRecord:
            return None


def address(app: App) -> str:
    return f"http://{app.host}:{PORT}{app.start}"


def naming(names: Sequence[str], seed: str) -> Iterator[tuple[int, str]]:
    """A numbered name for each example and row. Those that do not exist are a letter away from one that does."""
    for number, name in enumerate(Random(seed).sample(names, EXAMPLES + ROWS)):
        if number == ABSENT[-1]:
            name += "x"
        while number in ABSENT and (name in names or not name[-1].isalnum()):
            name = name[:-1]
        yield number, name
