"""Writing the program for the steps that some examples share."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import JsonValue

from devices.agent.screen import Element
from devices.routines import figures
from devices.routines.drafting import checks, results
from devices.routines.drafting.checks import Check, Scene
from devices.routines.drafting.example import Example, Wording, only, quoted
from devices.routines.drafting.locating import Find, Locating, Sighting
from devices.routines.drafting.results import Reading
from devices.routines.drafting.steps import Step
from devices.routines.errors import RoutineError
from devices.routines.inputs import InputType
from devices.routines.page import Use, names_of
from devices.routines.program import parameter_for
from devices.routines.recordings import Record
from devices.routines.template import Template
from devices.routines.texts import folded

_USES: dict[str, Use] = {"type": "type", "type_secret": "type", "choose": "choose", "set": "set"}
MONEY = ("pay", "transfer", "order")


class Writer:
    """`course` has, for each step of the first example, that step in every example that took it."""

    def __init__(
        self, prompt: str, examples: list[Example], course: list[list[Step]], missing: list[tuple[int, Example]]
    ) -> None:
        """`missing` has each example whose record did not exist, with the step that it could not take."""
        self._prompt, self._examples, self._course, self._missing = prompt, examples, course, dict(missing)
        self._first = examples[0]
        self._parameters = {name: parameter_for(name) for name in Template(prompt).names}
        self.types: dict[str, InputType] = dict.fromkeys(self._parameters, "str")
        for steps in course:
            self._note_types(steps)
        self._keys = {name for name, kind in self.types.items() if kind == "str"}
        self._locating = Locating(self._keys)
        self._body: list[str] = []
        self._handlers: list[str] = []
        self._starts: dict[int, int] = {}  # for each record, the line of the body that stands for it
        self._searched: tuple[Find, set[str]] | None = None  # the box that was last typed into, and with what
        entered = {name for steps in course for name in self._first.wording_of(steps[0].text, self._keys).names}
        self._asked_for = self._keys - entered  # the inputs that name a record, and are not just entered into it
        self._is_on_record = not self._asked_for  # false until something has matched the record exactly
        self._has_committed = False
        self._returned: dict[str, str] = {}

    def write(self) -> tuple[str, list[int | None]]:
        """The source, and the line for each record of the first example."""
        kinds, readings = self._results()
        self._begin()
        for number, steps in enumerate(self._course):
            self._read(readings, up_to=steps[0].places[-1])
            self._step(number, steps)
        self._read(readings, up_to=len(self._first.records))
        self._end(kinds)
        declared = ", ".join(f"{quoted(name)}: {quoted(kind)}" for name, kind in kinds.items() if name)
        docstring = (
            quoted(self._prompt)[1:-1].replace("\\n", "\n").replace('\\"', '"')
            if "\\" not in self._prompt and '"""' not in self._prompt and not self._prompt.endswith('"')
            else quoted(self._prompt)[1:-1]
        )
        head = [*f'"""{docstring}"""'.split("\n"), "", *([f"RESULTS = {{{declared}}}", ""] if declared else []), ""]
        head.append(f"def run({', '.join(f'{self._parameters[name]}: {kind}' for name, kind in self.types.items())}):")
        head += [f"    {line}" for line in dict.fromkeys(self._handlers)]
        lines = [self._starts.get(place) for place in range(len(self._first.records))]
        source = "\n".join([*head, *(f"    {line}" for line in self._body)])
        return f"{source}\n", [None if line is None else len(head) + line + 1 for line in lines]

    def _add(self, *lines: str) -> None:
        self._body += lines

    def _source(self, written: Find | Wording) -> str:
        return written.source(self._parameters)

    def _expect(self, check: Check) -> None:
        line = f"expect({self._source(check.find)}{', gone=True' if check.gone else ''})"
        if line not in self._body[-2:]:
            self._add(line)

    # Inputs

    def _note_types(self, steps: list[Step]) -> None:
        """An input is a date or a sum if every example put it into a field as one."""
        if steps[0].verb not in ("type", "choose") or steps[0].record.searches:
            return
        days = [step.example.day_written(step.text) for step in steps]
        sums = [step.example.sum_written(step.text) for step in steps]
        if days[0] and all(days):
            self.types[days[0][0]] = "date"
        name = next((each[0] for each in sums if each), None)
        if name and steps[0].verb == "type" and not days[0] and all(step.example.sums[name] for step in steps):
            self.types[name] = "Decimal"

    def plain_inputs(self, example: Example) -> dict[str, str]:
        """An example's inputs in their plain form, as its own steps show them to have been meant."""
        plain = dict(example.inputs)
        meant: dict[str, date | Decimal] = {}
        for step in (step for steps in self._course for step in steps if step.example is example):
            if day := example.day_written(step.text):
                meant[day[0]] = day[2]
            elif figure := example.sum_written(step.text):
                meant[figure[0]] = figure[1]
        for name, kind in self.types.items():
            if kind != "str" and (readings := example.days[name] if kind == "date" else example.sums[name]):
                plain[name] = str(meant.get(name, min(readings)))
        return plain

    def _value(self, steps: list[Step]) -> str | None:
        """The arguments that give what was typed or chosen. None if it came from nowhere that a program can know."""
        step, example = steps[0], self._first
        for name, kind in self.types.items():
            if kind == "date" and (day := example.day_written(step.text)) and day[0] == name:
                is_free = step.verb == "type" and day[1] and step.target and step.target.takes == "text"
                return self._parameters[name] + (f", format={quoted(day[1])}" if is_free else "")
            if kind == "Decimal" and step.verb == "type" and example.sums[name] & _sums(step.text):
                marks = {next(iter(read)) for each in steps if len(read := figures.readings_of(each.text)) == 1}
                is_free = len(marks) == 1 and step.target and step.target.takes == "text"
                return self._parameters[name] + (f", decimal={quoted(marks.pop())}" if is_free else "")
        said = example.marks.inputs.get(step.places[0])
        wording = (
            only(said)
            if said in self._keys and said and folded(example.inputs[said]) == folded(step.text)
            else example.wording_of(step.text, self._keys)
        )
        agrees = all(folded(wording.filled(each.example.inputs)) == folded(each.text) for each in steps)
        words = [each for each in wording.pieces[::2] if any(map(str.isalnum, each))]
        is_meant = example.by_hand or step.verb == "choose" or len(steps) > 1 or all(map(example.says, words))
        if agrees and (is_meant or (step.record.searches and wording.names) or step.record.line):
            return self._source(wording)
        for name in self._keys:  # a search for the beginning of a name finds the whole of it too
            if step.text.strip() and all(
                folded(each.text).casefold() in folded(each.example.inputs[name]).casefold() for each in steps
            ):
                return (
                    self._parameters[name]
                    if step.record.searches or folded(step.text).casefold() == folded(example.inputs[name]).casefold()
                    else None
                )
        return None

    # Steps

    def _begin(self) -> None:
        """A row starts wherever the last one ended, so a job that began inside an app is first taken there."""
        step = self._course[0][0] if self._course else None
        record = self._first.records[0]
        if step and step.verb in ("open_app", "open_link"):
            return
        if record.address and record.site:
            self._add(f"open_link({quoted(record.address if '://' in record.address else 'http://' + record.address)})")
        elif step and step.after.app != record.app:
            self._add('press("home")')
        elif record.app and not record.site:
            self._add(f"open_app({quoted(record.app)})")

    def _step(self, number: int, steps: list[Step]) -> None:
        step = steps[0]
        find = None
        if (
            step.verb not in ("open_app", "open_link", "login")
            and step.target
            and (step.verb != "press" or step.commit)
        ):
            sightings = [Sighting(each.example, each.record.page, each.target) for each in steps if each.target]
            find = self._locating.best(sightings, _USES.get(step.verb, "type" if step.verb == "press" else "tap"))
        if step.closes_pop_up and find:
            self._handlers.append(f"whenever({self._source(find)}, {self._source(find)})")
            return
        if step.record.helped and not self._first.by_hand and step.verb != "login":
            self._add(f"decide({quoted('A person helped here in the example. Do what the task needs next.')})")
        self._allow_for_missing(number, find, steps)
        if step.commit or (find and step.verb in ("type", "choose", "set") and not step.record.searches):
            self._check_record([Scene(each.example, each.record.page) for each in steps], find, step.commit)
        self._starts |= dict.fromkeys(step.places, len(self._body))
        call = self._call(steps, find)
        is_optional = step.is_optional or len(steps) < len(self._examples)
        if call and is_optional and find and not step.commit and step.verb == "tap":
            self._add(f"if {self._source(find)}.exists():", f"    {call}")
        else:
            self._add(call or f"decide({self._goal(step)})")
        self._follow(steps, find)

    def _call(self, steps: list[Step], find: Find | None) -> str | None:
        step, place = steps[0], find and self._source(find)
        if step.commit and not (place and step.verb in ("tap", "press")):
            return None
        match step.verb:
            case "login":
                return "login()"
            case "open_app":
                restart = ", restart=True" if step.record.arguments.get("restart") else ""
                return f"open_app({self._source(self._first.wording_of(step.text, self._keys))}{restart})"
            case "open_link":
                return self._link(steps)
            case "press" | "tap" if step.commit:
                return f"commit({quoted(step.commit)}, {place}{self._facts(steps, find)})"
            case "press":
                return f"press({quoted(step.text)})"
            case "tap" | "hold" if place:
                return f"{place}.tap({'hold=True' if step.verb == 'hold' else ''})"
            case "set" if place and step.target:
                return f"{place}.set({not step.target.checked})"
            case "type_secret" if place:
                return f"{place}.type_secret()"
            case "type" | "choose" if place and (value := self._value(steps)):
                return f"{place}.{step.verb}({value})"
        return None

    def _link(self, steps: list[Step]) -> str | None:
        parts = urlsplit(steps[0].text)
        query = [(name, self._first.wording_of(value, self._keys)) for name, value in parse_qsl(parts.query)]
        if any(wording.names for _, wording in query) and not parts.fragment:
            given = "".join(f"{quoted(name)}: {self._source(wording)}, " for name, wording in query).rstrip(", ")
            return f"open_link({quoted(parts._replace(query='').geturl())}, **{{{given}}})"
        root = f"{parts.scheme}://{parts.netloc}" if parts.netloc else ""
        rest = unquote(steps[0].text[len(root) :])
        for name in self._keys:  # an input is a whole part of the path, and is then checked on the page
            if found := re.search(rf"(?<=[/=:]){re.escape(self._first.inputs[name])}(?![^/?#&])", rest):
                self._asked_for, self._is_on_record = self._asked_for | {name}, False
                return f"open_link({self._source(Wording((root + rest[: found.start()], name, rest[found.end() :])))})"
        is_the_same = len({step.text for step in steps}) == 1
        return f"open_link({quoted(steps[0].text)})" if is_the_same else None

    def _goal(self, step: Step) -> str:
        """Tell a model or a person what the example did here, with none of its data."""
        label = next(iter(names_of(step.target)), "") if step.target and step.target.role != "button" else ""
        place = f" “{label[:60]}”" if label else ""
        goal = {
            "type": f"Fill in the field{place} as the task needs",
            "choose": f"Choose in the list{place} what the task needs",
            "tap": "Tap what the task needs next: here the example chose something that no input names",
            "open_link": "Open the link that the task needs",
        }.get(
            step.verb, f"Take the task's next step, which in the example was a {step.record.action.replace('_', ' ')}"
        )
        return quoted(goal + (", and so carry the task out. It cannot be undone" if step.commit else ""))

    def _follow(self, steps: list[Step], find: Find | None) -> None:
        step = steps[0]
        if step.verb in ("open_app", "open_link") and not any(each[0].verb == "login" for each in self._course):
            self._add("login()")
        typed = set(self._first.wording_of(step.text, self._keys).names) if step.verb == "type" else set()
        if typed and find:
            self._searched = find, typed
            if step.record.searches:
                self._asked_for, self._is_on_record = self._asked_for | typed, False
        elif find and find.inputs:
            self._searched, self._asked_for = None, self._asked_for | find.inputs
            self._is_on_record = True
        if step.commit and find:
            self._has_committed, self._searched = True, None
            before = [Scene(each.example, each.record.page) for each in steps]
            after = [Scene(each.example, each.after.page) for each in steps]
            is_followed = step is not self._course[-1][0] and step.after is not self._first.end
            for check in (
                []
                if is_followed
                else checks.commit_checks(self._locating, before, after, find, self._keys, step.commit)
            ):
                self._expect(check)

    # Checks

    def _allow_for_missing(self, number: int, find: Find | None, steps: list[Step]) -> None:
        """Skip a row where the teacher showed "not found", or where a search for its record comes back without it."""
        record = find and find.by_input
        if self._has_committed:
            return None
        if example := next((each for ended_at, each in self._missing.items() if ended_at <= number), None):
            signs = (
                self._locating.best([Sighting(example, example.end.page, each)], "anchor")
                for each in _pointed(example.end)
            )
            sign = next(filter(None, signs), None)
            if sign or record:
                self._missing = {at: each for at, each in self._missing.items() if each is not example}
            if sign:
                return self._add(f"if {self._source(sign)}.exists():", f"    skip({self._not_found(record)})")
            scenes = [Scene(each.example, each.record.page) for each in steps] + [Scene(example, example.end.page)]
            steady = checks.landmark(self._locating, scenes)
        else:
            is_searched = record and self._searched and self._searched[1] & record.inputs
            steady = self._searched[0] if is_searched and self._searched else None
            if steady and not all(checks.shows(steady, Scene(each.example, each.record.page)) for each in steps):
                steady = None
        if record and steady:
            self._expect(Check(steady))
            self._add(f"if not {self._source(record)}.exists():", f"    skip({self._not_found(record)})")
        return None

    def _not_found(self, record: Find | None) -> str:
        names = sorted(record.inputs if record else self._asked_for)
        return self._source(Wording(("Nothing was found for ", names[0], "")) if names else Wording(("Not found",)))

    def _check_record(self, scenes: list[Scene], find: Find | None, commit: str) -> None:
        """Before the first change on a page, and before a commit, see that it is the row's record."""
        if not self._asked_for or (find and find.inputs & self._asked_for):
            return
        check = checks.record_check(self._locating, scenes, self._asked_for)
        if check and f"expect({self._source(check)})" not in self._since_the_last_tap():
            self._expect(Check(check))
        self._is_on_record |= check is not None
        if commit and not self._is_on_record:
            self._add(
                f"decide({quoted('Check that the screen shows the record that the task names. Change nothing.')})"
            )
            self._is_on_record = True

    def _since_the_last_tap(self) -> list[str]:
        taps = [
            place
            for place, line in enumerate(self._body)
            if line.endswith(".tap()") or line.startswith(("commit", "open", "press"))
        ]
        return self._body[taps[-1] :] if taps else self._body

    def _facts(self, steps: list[Step], control: Find | None) -> str:
        """Point a commit that needs approval at its sum and its record, where the screen shows them."""
        step, facts = steps[0], {}
        scenes = [Scene(each.example, each.record.page) for each in steps]
        if step.commit == "save":
            return ""
        if step.commit in MONEY:
            sums = [
                e
                for e in step.record.page.elements
                if e.role != "button" and any(f.currency for f in figures.readings_of(e.value or e.label).values())
            ]
            if len({e.value or e.label for e in sums}) == 1:
                facts["amount"] = self._locating.best([Sighting(self._first, step.record.page, sums[-1])], "read")
        record = (control and control.by_input) or checks.record_check(
            self._locating, scenes, self._asked_for or self._keys
        )
        if record and all(len(scene.page.all(record.filled(scene.example.inputs))) == 1 for scene in scenes):
            facts["recipient"] = record
        return "".join(f", {name}={self._source(find)}" for name, find in facts.items() if find)

    # Results

    def _results(self) -> tuple[dict[str, results.Kind], dict[str, Reading]]:
        """A result that is no dictionary has the name ""."""
        given = [_by_name(example.data) for example in self._examples]
        kinds = {name: results.kind_of(value, self._first.marks.results.get(name)) for name, value in given[0].items()}
        readings = {}
        for name, kind in kinds.items():
            pairs = [(example, data[name]) for example, data in zip(self._examples, given, strict=True) if name in data]
            echo = next((key for key in self._keys if all(each.inputs[key] == value for each, value in pairs)), None)
            if echo:
                self._returned[name] = self._parameters[echo]
            elif reading := results.reading_of(self._locating, pairs, kind):
                readings[name] = reading
            elif self._first.by_hand:
                raise RoutineError(f"Nothing on the screen tells where {name or 'the result'} stands for other inputs.")
        return kinds, readings

    def _read(self, readings: dict[str, Reading], up_to: int) -> None:
        for name, reading in [pair for pair in readings.items() if pair[1].place <= up_to]:
            del readings[name]
            page = [*self._first.records, self._first.end][reading.place].page
            scenes = [Scene(self._first, page)]
            if reading.find.by_input:
                steps = [replace(self._course[0][0], places=(min(reading.place, len(self._first.records) - 1),))]
                self._allow_for_missing(
                    len(self._course), reading.find, steps if reading.place < len(self._first.records) else []
                )
            else:
                self._allow_for_missing(len(self._course), None, [])
                self._asked_for |= self._searched[1] if self._searched else set()
                self._check_record(scenes, None, "")
            variable = self._variable_for(name)
            place = self._source(reading.find)
            value = f"[each{reading.method} for each in {place}.all()]" if reading.is_list else place + reading.method
            self._add(f"{variable} = {value}")
            self._returned[name] = variable

    def _variable_for(self, name: str) -> str:
        variable = parameter_for(name or "result")
        while variable in (*self._parameters.values(), *self._returned.values(), "each"):
            variable += "_"
        return variable

    def _end(self, kinds: dict[str, results.Kind]) -> None:
        for name, kind in kinds.items():
            if name not in self._returned:
                self._returned[name] = variable = self._variable_for(name)
                goal = f"Give the task's result{name and f' “{name}”'}, as {'text' if kind == 'text' else f'a {kind}'}"
                self._add(f"{variable} = decide({quoted(goal)})")
        if "" in kinds:
            self._add(f"return {self._returned['']}")
        elif kinds:
            self._add(f"return {{{', '.join(f'{quoted(name)}: {self._returned[name]}' for name in kinds)}}}")
        elif not self._has_committed and (
            steady := checks.landmark(self._locating, [Scene(e, e.end.page) for e in self._examples])
        ):
            self._expect(Check(steady))


def _by_name(data: JsonValue) -> dict[str, JsonValue]:
    return data if isinstance(data, dict) else {} if data is None else {"": data}


def _pointed(record: Record) -> list[Element]:
    return [element for path in record.pointed if (element := record.at(path))]


def _sums(text: str) -> set[Decimal]:
    return {figure.value for figure in figures.readings_of(text).values()}
