"""One taught job: the values of its inputs, and how each of them turns up in a text."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from pydantic import JsonValue

from devices.routines import dates, figures
from devices.routines.errors import RoutineError
from devices.routines.program import input_key
from devices.routines.recordings import Marks, Record, Recording, read_record
from devices.routines.template import Template, in_python, literal
from devices.routines.texts import as_whole_words, folded

MAX_RECORDS = 400
FEWEST_CHARS = 3  # of a value that is believed inside any longer text, since "1" is everywhere
_SPLITS_TRIED = 20_000


class Wording(NamedTuple):
    """A text in which inputs stand for their values."""

    pieces: tuple[str, ...]  # plain text, and an input's name at each odd place

    @property
    def names(self) -> tuple[str, ...]:
        return self.pieces[1::2]

    @property
    def rest(self) -> str:
        return "".join(self.pieces[::2])

    def filled(self, values: Mapping[str, str]) -> str:
        return "".join(values[piece] if place % 2 else piece for place, piece in enumerate(self.pieces))

    def source(self, parameters: Mapping[str, str]) -> str:
        if not self.names:
            return in_python(self.rest)
        if self.pieces[::2] == ("", ""):
            return parameters[self.names[0]]
        parts = (
            f"{{{parameters[piece]}}}" if place % 2 else literal(in_python(piece)[1:-1])
            for place, piece in enumerate(self.pieces)
        )
        return f'f"{"".join(parts)}"'


class Day(NamedTuple):
    name: str  # of its input
    value: date
    pattern: str  # in which it was written, or "" if none that is known fits


def only(name: str) -> Wording:
    return Wording(("", name, ""))


@dataclass(frozen=True)
class Example:
    inputs: Mapping[str, str]  # as they were written, by the prompt's names for them
    records: list[Record]
    end: Record
    data: JsonValue
    marks: Marks
    by_hand: bool
    constants: str  # the prompt's own words

    @classmethod
    def of(cls, recording: Recording, template: Template) -> "Example":
        if len(recording.steps) > MAX_RECORDS:
            raise RoutineError(f"The job took more than {MAX_RECORDS} steps, which is too many to draft from.")
        records, end = list(map(read_record, recording.steps)), read_record(recording.end)
        if not records or end is None or None in records:
            raise RoutineError("The job has no record of its screens: its phone keeps none, or they have been deleted.")
        return cls(
            inputs=_inputs_of(recording, template),
            records=[record for record in records if record],
            end=end,
            data=recording.data,
            marks=recording.marks or Marks(),
            by_hand=recording.marks is not None,
            constants=folded("\n".join(template.plain)).casefold(),
        )

    def wording_of(self, text: str, among: set[str] | None = None) -> Wording:
        """Put each input's name for its value, wherever that stands as whole words."""
        values = {folded(value): name for name, value in self.inputs.items() if among is None or name in among}
        if (name := values.get(folded(text))) and text == text.strip() != "":
            return only(name)
        patterns = [as_whole_words(value).pattern for value in sorted(filter(None, values), key=len, reverse=True)]
        pieces = re.split(f"({'|'.join(patterns)})", text) if patterns else [text]
        return Wording(tuple(values[piece] if place % 2 else piece for place, piece in enumerate(pieces)))

    def says(self, text: str) -> bool:
        """Whether a text is among the prompt's own words."""
        return bool(as_whole_words(folded(text).casefold()).search(self.constants))

    @cached_property
    def days(self) -> dict[str, set[date]]:
        return {name: set(dates.readings_of(value).values()) for name, value in self.inputs.items()}

    @cached_property
    def sums(self) -> dict[str, set[Decimal]]:
        return {name: _sums_in(value) for name, value in self.inputs.items()}

    def day_written(self, text: str) -> Day | None:
        """The input whose date this text is, if it can be only one day."""
        read = set(dates.readings_of(text, short_years=True).values())
        for name, days in self.days.items():
            if len(both := days & read) == 1:
                day = both.pop()
                return Day(name, day, pattern_of(day, text))
        return None

    def sum_written(self, text: str) -> tuple[str, Decimal] | None:
        """The input whose sum this is, but for its sign. Digits alone may be a code, so a sum's marks must show."""
        for name, sums in self.sums.items():
            is_a_sum = re.search(r"[.,]\d{1,2}\D*$|^\D", f"{self.inputs[name]}") or re.search(r"[.,]\d{1,2}$", text)
            both = sums & _sums_in(text) or sums & {-each for each in _sums_in(text)}
            if is_a_sum and len(both) == 1 and not self.inputs[name].startswith("+"):
                return name, both.pop()
        return None


_PATTERNS = [
    "yyyy-MM-dd",
    *(
        joint.join(parts)
        for joint in "./-"
        for parts in (("dd", "MM", "yyyy"), ("MM", "dd", "yyyy"), ("yyyy", "MM", "dd"))
    ),
    *(joint.join(parts) for joint in "./" for year in ("yyyy", "yy") for parts in (("d", "M", year), ("M", "d", year))),
    *("dd.MM.yy", "dd/MM/yy", "MM/dd/yy", "d MMM yyyy", "d MMMM yyyy", "MMM d, yyyy", "MMMM d, yyyy"),
]


def pattern_of(day: date, text: str) -> str:
    """The pattern in which a text writes this day, or "" if none that is known fits."""
    return next((each for each in _PATTERNS if dates.written(day, each) == folded(text)), "")


def _sums_in(text: str) -> set[Decimal]:
    return {figure.value for figure in figures.readings_of(text).values()}


def _inputs_of(recording: Recording, template: Template) -> dict[str, str]:
    if recording.inputs:
        given = {input_key(name): value for name, value in recording.inputs.items()}
        if all(input_key(name) in given for name in template.names):
            return {name: given[input_key(name)] for name in template.names}
    ways = list(_splits(template, recording.prompt))
    if not ways:
        raise RoutineError("The prompt must be the job's own, word for word, with {input} in place of what varies.")
    # Where the words between two inputs are in one of them too, what the job typed or saw tells where they part.
    seen = json.dumps(list(recording.steps), ensure_ascii=False)
    return max(ways, key=lambda way: sum(in_python(value) in seen for value in way.values()))


def _splits(template: Template, prompt: str) -> Iterator[dict[str, str]]:
    """Each way in which the template gives the prompt, with shorter values first."""
    pieces = template.pieces
    stack = [(1, len(pieces[0]), dict[str, str]())] if prompt.startswith(pieces[0]) else []
    for _ in range(_SPLITS_TRIED):
        if not stack:
            return
        place, at, values = stack.pop()
        if place == len(pieces):
            if at == len(prompt):
                yield values
            continue
        name, after = pieces[place], pieces[place + 1]
        if place + 2 == len(pieces):
            ends = [len(prompt) - len(after)] if prompt.endswith(after) and len(prompt) - len(after) > at else []
        else:
            ends = [at + 1 + found.start() for found in re.finditer(f"(?={re.escape(after)})", prompt[at + 1 :])][:50]
        for end in reversed(ends):
            if values.get(name, prompt[at:end]) == prompt[at:end]:
                stack.append((place + 2, end + len(after), values | {name: prompt[at:end]}))
