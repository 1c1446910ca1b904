"""What an example entered into an app, as an expression over the routine's inputs."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from urllib.parse import parse_qsl, unquote, urlsplit

from devices.routines import figures
from devices.routines.drafting.example import Example, Wording, only
from devices.routines.drafting.steps import DraftStep
from devices.routines.inputs import InputType
from devices.routines.program import parameter_for
from devices.routines.template import in_python
from devices.routines.texts import folded


class Entries:
    """`course` has, for each step, that step in every example that took it."""

    def __init__(self, names: Sequence[str], course: list[list[DraftStep]]) -> None:
        self._course = course
        self.parameters = {name: parameter_for(name) for name in names}
        self.types: dict[str, InputType] = dict.fromkeys(names, "str")
        for steps in course:
            if steps[0].verb in ("type", "choose") and not steps[0].record.searches:
                self.types |= _type_shown_by(steps)
        self.texts = {name for name, kind in self.types.items() if kind == "str"}  # those that may name a record

    def inputs_in(self, step: DraftStep) -> set[str]:
        return set(step.example.wording_of(step.text, self.texts).names)

    def chosen_in(self, steps: list[DraftStep]) -> str | None:
        """The input that is, by itself, the option that these steps chose."""
        names = (
            name
            for name in sorted(self.texts)
            if all(each.example.wording_of(each.text) == only(name) for each in steps)
        )
        return next(names, None)

    def plain_inputs(self, example: Example) -> dict[str, str]:
        """An example's inputs in their plain form, as its own steps show them to have been meant."""
        meant: dict[str, date | Decimal] = {}
        for step in (step for steps in self._course for step in steps if step.example is example):
            if day := example.day_written(step.text):
                meant[day.name] = day.value
            elif figure := example.sum_written(step.text):
                meant[figure[0]] = figure[1]
        plain = dict(example.inputs)
        for name, kind in self.types.items():
            if kind != "str" and (readings := example.days[name] if kind == "date" else example.sums[name]):
                plain[name] = str(meant.get(name, min(readings)))
        return plain

    def arguments(self, steps: list[DraftStep]) -> str | None:
        """The arguments of `type` or `choose`. None if the value came from nowhere that the inputs explain."""
        return self._day(steps[0]) or self._sum(steps) or self._words(steps)

    def link(self, steps: list[DraftStep]) -> tuple[str | None, set[str]]:
        """The arguments of `open_link`, and the inputs by which the link asks for a record."""
        url, example = steps[0].text, steps[0].example
        parts = urlsplit(url)
        query = [(name, example.wording_of(value, self.texts)) for name, value in parse_qsl(parts.query)]
        if (names := {name for _, wording in query for name in wording.names}) and not parts.fragment:
            given = ", ".join(f"{in_python(name)}: {wording.source(self.parameters)}" for name, wording in query)
            return f"{in_python(parts._replace(query='').geturl())}, **{{{given}}}", names
        root = f"{parts.scheme}://{parts.netloc}" if parts.netloc else ""
        rest = unquote(url[len(root) :])
        for name in sorted(self.texts):
            if found := re.search(rf"(?<=[/=:#]){re.escape(example.inputs[name])}(?![^/?#&])", rest):
                wording = Wording((root + rest[: found.start()], name, rest[found.end() :]))
                return wording.source(self.parameters), {name}
        return (in_python(url) if len({step.text for step in steps}) == 1 else None), set()

    def _day(self, step: DraftStep) -> str | None:
        day = step.example.day_written(step.text)
        if day is None or self.types[day.name] != "date":
            return None
        needs_format = step.verb == "type" and day.pattern and _takes_any_text(step)
        return self.parameters[day.name] + (f", format={in_python(day.pattern)}" if needs_format else "")

    def _sum(self, steps: list[DraftStep]) -> str | None:
        step = steps[0]
        typed = {figure.value for figure in figures.readings_of(step.text).values()}
        sums = {name: step.example.sums[name] for name, kind in self.types.items() if kind == "Decimal"}
        as_it_is = (self.parameters[name] for name in sums if sums[name] & typed)
        negated = (f"-{self.parameters[name]}" for name in sums if sums[name] & {-each for each in typed})
        value = next(as_it_is, None) or next(negated, None)
        if value is None or step.verb != "type":
            return None
        mark = figures.mark_used_in(each.text for each in steps)
        return value + (f", decimal={in_python(mark)}" if mark and _takes_any_text(step) else "")

    def _words(self, steps: list[DraftStep]) -> str | None:
        step, example = steps[0], steps[0].example
        said = example.marks.inputs.get(step.places[0], "")
        wording = example.wording_of(step.text, self.texts)
        if said in self.texts and folded(example.inputs[said]) == folded(step.text):  # two inputs may be equal
            wording = only(said)
        if all(folded(wording.filled(each.example.inputs)) == folded(each.text) for each in steps):
            # Words that a model made up for one row are no constants, unless another example has them too.
            own = [piece for piece in wording.pieces[::2] if any(map(str.isalnum, piece))]
            is_constant = example.by_hand or len(steps) > 1 or step.verb == "choose" or step.record.line is not None
            if is_constant or all(map(example.says, own)) or (step.record.searches and wording.names):
                return wording.source(self.parameters)
        return next((self.parameters[name] for name in sorted(self.texts) if _stands_for(steps, name)), None)


def _type_shown_by(steps: list[DraftStep]) -> dict[str, InputType]:
    """An input is a date or a sum if every example put it into a field as one."""
    days = [step.example.day_written(step.text) for step in steps]
    if days[0]:
        return {days[0].name: "date"} if all(days) else {}
    name = next((found[0] for step in steps if (found := step.example.sum_written(step.text))), None)
    is_a_sum = name is not None and steps[0].verb == "type" and all(step.example.sums[name] for step in steps)
    return {name: "Decimal"} if name and is_a_sum else {}


def _stands_for(steps: list[DraftStep], name: str) -> bool:
    """Whether each typed the input in another case or, into a search box, a part of it."""
    pairs = [(folded(step.text).casefold(), folded(step.example.inputs[name]).casefold()) for step in steps]
    return all(typed and (typed in value if steps[0].record.searches else typed == value) for typed, value in pairs)


def _takes_any_text(step: DraftStep) -> bool:
    return step.target is not None and step.target.takes == "text"
