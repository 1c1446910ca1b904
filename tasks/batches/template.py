"""A batch's prompt, with {column} names. Its rules are a routine's, so that a column can be an input."""

from collections import Counter
from collections.abc import Mapping

from devices.routines import template
from devices.routines.template import column_key
from tasks.batches import dates
from tasks.lifecycle import BadInput, quoted
from tasks.models import Batch, Row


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


def values_of(batch: Batch, row: Row) -> dict[str, str]:
    """What each name stands for in this row. A column of the sheet goes before a date of its name."""
    return dates.around(batch.today) | dict(zip(map(column_key, batch.columns), row.cells, strict=True))


def inputs_of(batch: Batch, row: Row) -> dict[str, str]:
    """Only those that the prompt names."""
    values = values_of(batch, row)
    return {key: values[key] for key in Template(batch.prompt).names}


def fill(text: str, batch: Batch, row: Row) -> str:
    return Template(text).fill(values_of(batch, row))
