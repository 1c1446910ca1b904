"""A batch's prompt, with {column} names. Its rules are a routine's, so that a column can be an input.

{yesterday}, {today} and {tomorrow} are fixed when a batch is made, so its rows agree across midnight.
"""

from collections import Counter
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from devices.routines import template
from devices.routines.template import column_key
from tasks.lifecycle import BadInput, quoted
from tasks.models import Batch, Row

DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


class Template(template.Template):
    def __init__(self, text: str) -> None:
        try:
            super().__init__(text)
        except template.StrayBrace as error:
            raise BadInput(
                f"The brace at {quoted(error.rest)} names no column. Write {{column}}, or double the brace to keep "
                "it as text."
            ) from None
        self._uses = Counter(self.pieces[1::2])
        self._plain_length = sum(map(len, self.plain))

    def length(self, cells: Mapping[str, str]) -> int:
        return self._plain_length + sum(len(cells[key]) * uses for key, uses in self._uses.items())


def day_in(zone: str, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(zone)).date()


def dates_around(today: date) -> dict[str, str]:
    return {name: (today + timedelta(days=ahead)).isoformat() for name, ahead in DAYS_AHEAD.items()}


def values_of(batch: Batch, row: Row) -> dict[str, str]:
    """What each name stands for in this row. A column of the sheet goes before a date of its name."""
    return dates_around(batch.today) | dict(zip(map(column_key, batch.columns), row.cells, strict=True))


def inputs_of(batch: Batch, row: Row) -> dict[str, str]:
    """Only those that the prompt names."""
    values = values_of(batch, row)
    return {key: values[key] for key in Template(batch.prompt).names}


def fill(text: str, batch: Batch, row: Row) -> str:
    return Template(text).fill(values_of(batch, row))
