"""Writing the program for the steps that some examples share."""

import ast
from dataclasses import replace

from devices.agent.secrets.logins import links_to_a_login
from devices.kinds import MONEY
from devices.routines import figures
from devices.routines.calls import wait_allowing_for
from devices.routines.drafting import checks, results
from devices.routines.drafting.checks import Check, Scene
from devices.routines.drafting.entries import Entries
from devices.routines.drafting.example import Example, Wording
from devices.routines.drafting.locating import Find, Locating, Sighting
from devices.routines.drafting.results import ResultSource
from devices.routines.drafting.steps import DraftStep
from devices.routines.errors import RoutineError
from devices.routines.page import Use, names_of
from devices.routines.program import parameter_for
from devices.routines.recordings import results_by_name
from devices.routines.template import Template, in_python

BRIEF_WAIT_S = 4  # the library waits so long by itself
HELPED = "A person helped here in the example. Do what the task needs next."
CHECK_THE_RECORD = "Check that the screen shows the record that the task names. Change nothing."
UNUSED = "Make the screen agree with the task's {}, which may still be as in the example. Do not save or send."

_USES: dict[str, Use] = {"type": "type", "type_secret": "type", "press": "type", "choose": "choose", "set": "set"}


class DraftWriter:
    def __init__(
        self, prompt: str, examples: list[Example], course: list[list[DraftStep]], missing: dict[int, Example]
    ) -> None:
        """`course` has, for each step of the first example, that step in every example that took it.

        `missing` has each example whose record did not exist, by the number of the step that it could not take.
        """
        self._prompt, self._examples, self._course, self._missing = prompt, examples, course, missing
        self._first = examples[0]
        self.entries = Entries(Template(prompt).names, course)
        self._locating = Locating(self.entries.texts)
        self._body: list[str] = []
        self._handlers: list[str] = []
        self._starts: dict[int, int] = {}  # for each step's number, its line of the body
        self._readings: dict[str, ResultSource] = {}  # by variable, until each is written
        self._carried: dict[int, str] = {}  # the arguments of a step that enters what was read, by the step's number
        self._has_committed = False

        entered = {name for steps in course for name in self.entries.inputs_in(steps[0])}
        self._naming = self.entries.texts - entered  # the inputs that name a record, and are not just put into it
        self._matched: set[str] = set()  # those that something on a screen has been seen to equal
        self._typed: tuple[Find, set[str]] | None = None  # the box that was last typed into, and with what

    def write(self, shown: Example) -> tuple[str, list[int | None]]:
        """The source, and the line for each record of the example that is shown beside it."""
        kinds, returned = self._plan_results()
        self._plan_carrying()
        self._begin()
        for number, steps in enumerate(self._course):
            self._read(number, up_to=steps[0].places[-1])
            self._step(number, steps)
        self._read(len(self._course), up_to=len(self._first.records))
        self._end(kinds, returned)
        self._leave_unused_inputs()
        head = [*_docstring(self._prompt).split("\n"), ""]
        if declared := ", ".join(f"{in_python(name)}: {in_python(kind)}" for name, kind in kinds.items() if name):
            head += [f"RESULTS = {{{declared}}}", ""]
        parameters = (f"{self.entries.parameters[name]}: {kind}" for name, kind in self.entries.types.items())
        head += ["", f"def run({', '.join(parameters)}):", *(f"    {line}" for line in dict.fromkeys(self._handlers))]
        source = "\n".join([*head, *(f"    {line}" for line in self._body), ""])
        lines: list[int | None] = [None] * len(shown.records)
        for number, start in self._starts.items():
            for place in (place for step in self._course[number] if step.example is shown for place in step.places):
                lines[place] = len(head) + start + 1
        return source, lines

    def _source(self, written: Find | Wording) -> str:
        return written.source(self.entries.parameters)

    def _expect(self, check: Check) -> None:
        """Write a check, unless it has been made since the screen was last left."""
        options = (", gone=True" if check.gone else "") + (f", seconds={check.seconds}" if check.seconds else "")
        line = f"expect({self._source(check.find)}{options})"
        for earlier in reversed(self._body):
            if earlier == line:
                return
            if earlier.endswith(".tap()") or earlier.startswith(("commit", "open_", "press", "decide")):
                break
        self._body.append(line)

    # Steps

    def _begin(self) -> None:
        """A row starts wherever the last one ended, so a job that began inside an app is first taken there."""
        step, record = self._course[0][0], self._first.records[0]
        if step.verb in ("open_app", "open_link") or (step.verb, step.text) == ("press", "home"):
            return
        if record.address and record.site:
            url = record.address if "://" in record.address else f"https://{record.address}"
            self._body.append(f"open_link({in_python(url)})")
        elif step.after.app != record.app:
            self._body.append('press("home")')
        elif record.app and not record.site:
            self._body.append(f"open_app({in_python(record.app)})")

    def _step(self, number: int, steps: list[DraftStep]) -> None:
        step, find = steps[0], self._locate(steps)
        if step.closes_pop_up and find:
            self._handlers.append(f"whenever({self._source(find)}, {self._source(find)})")
            return
        if step.record.helped and not self._first.by_hand and step.verb != "login":
            self._body.append(f"decide({in_python(HELPED)})")
        scenes = [Scene(each.example, each.record.page) for each in steps]
        if not self._turn_pages(steps, find, scenes):
            self._allow_for_missing(number, find, scenes)
        if step.commit or (find and step.verb in ("type", "choose", "set") and not step.record.searches):
            self._check_record(number, scenes, find, must=bool(step.commit))
        self._starts[number] = len(self._body)
        call = self._call(number, steps, find)
        may_not_come = step.is_optional or len(steps) < len(self._examples)
        if call and find and may_not_come and step.verb == "tap" and not step.commit:
            self._body += [f"if {self._is_needed(number, find)}:", f"    {call}"]
        elif call and step.verb == "choose" and not self._has_committed and (name := self.entries.chosen_in(steps)):
            self._skip_unless(f"{call.removesuffix(')')}, optional=True)", {name})
        else:
            self._body.append(call or f"decide({in_python(_goal(step))})")
        self._follow(steps, find)

    def _is_needed(self, number: int, find: Find) -> str:
        """The condition for a tap that may not be needed. A menu's button is there even when the menu is open."""
        took_it = [step.example for step in self._course[number]]
        following = next(iter(self._course[number + 1 :]), [])
        without = [Scene(e.example, e.record.page) for e in following if not any(e.example is each for each in took_it)]
        opened = self._locate(following) if any(checks.shows(find, scene) for scene in without) else None
        if opened and not (opened.relations or opened.inputs):
            return f"not {self._source(opened)}.exists()"
        return f"{self._source(find)}.exists()"

    def _locate(self, steps: list[DraftStep]) -> Find | None:
        step = steps[0]
        if step.target is None or step.verb == "login" or (step.verb == "press" and not step.commit):
            return None
        sightings = [Sighting(each.example, each.record.page, each.target) for each in steps if each.target]
        return self._locating.best(sightings, _USES.get(step.verb, "tap"), self._matched, commits=bool(step.commit))

    def _call(self, number: int, steps: list[DraftStep], find: Find | None) -> str | None:
        step, place = steps[0], find and self._source(find)
        if step.commit:
            can_commit = place and step.verb in ("tap", "press")
            return f"commit({in_python(step.commit)}, {place}{self._facts(steps, find)})" if can_commit else None
        match step.verb:
            case "login":
                return "login()"
            case "open_app":
                restart = ", restart=True" if step.record.arguments.get("restart") else ""
                return f"open_app({self._source(self._first.wording_of(step.text, self.entries.texts))}{restart})"
            case "open_link":
                arguments, names = self.entries.link(steps)
                self._naming |= names
                return arguments and f"open_link({arguments})"
            case "press":
                return f"press({in_python(step.text)})"
            case "tap" | "hold" if place:
                return f"{place}.tap({'hold=True' if step.verb == 'hold' else ''})"
            case "set" if place and step.target:
                return f"{place}.set({not step.target.checked})"
            case "type_secret" if place:
                return f"{place}.type_secret()"
            case "type" | "choose" if place and (value := self._carried.get(number) or self.entries.arguments(steps)):
                return f"{place}.{step.verb}({value})"
        return None

    def _follow(self, steps: list[DraftStep], find: Find | None) -> None:
        """Note what a step has settled, and write what must come straight after it."""
        step = steps[0]
        if step.verb in ("open_app", "open_link"):
            self._matched = set()
            later = self._course[self._course.index(steps) + 1 :][:3]
            if not any(each[0].verb == "login" for each in later):
                # Examples that worked beside a link to a login were a guest's. Otherwise such a link means signed out.
                is_a_guests = any(links_to_a_login(each.after.page.elements) for each in steps)
                self._body.append("login()" if is_a_guests or step.verb == "open_app" else "login(by_link=True)")
        if find and step.verb == "type" and (typed := self.entries.inputs_in(step)):
            self._typed = find, typed
            if step.record.searches:
                self._naming, self._matched = self._naming | typed, self._matched - typed
        elif find and find.inputs:
            self._typed, self._naming, self._matched = None, self._naming | find.inputs, self._matched | find.inputs
        if step.commit and find:
            self._has_committed, self._typed = True, None
        self._await_its_effect(steps, find)

    def _await_its_effect(self, steps: list[DraftStep], find: Find | None) -> None:
        """Check the last commit, and wait as long as an example did. Otherwise the next step is the check."""
        before = [Scene(each.example, each.record.page) for each in steps]
        after = [Scene(each.example, each.after.page) for each in steps]
        waited_s = max(each.waited_s for each in steps)
        seconds = wait_allowing_for(waited_s) if waited_s > BRIEF_WAIT_S else 0
        if (kind := steps[0].commit) and find and steps is self._course[-1]:
            for check in checks.commit_checks(self._locating, before, after, find, self.entries.texts, kind):
                self._expect(check._replace(seconds=seconds))
        elif seconds and (sign := checks.arrival(self._locating, before, after)):
            self._expect(Check(sign, seconds=seconds))

    # Checks

    def _turn_pages(self, steps: list[DraftStep], find: Find | None, scenes: list[Scene]) -> bool:
        """Write a loop that turns a list's pages until the record shows, if an example turned them."""
        record, turns = find and find.by_input, [each.turner for each in steps if each.turner]
        turner = self._locate(turns) if turns else None
        if not (record and turner and (steady := checks.landmark(self._locating, scenes, besides=turner))):
            return False
        self._expect(Check(steady))
        self._body.append(f"while not {self._source(record)}.exists():")
        if not (self._has_committed or record.loosely):  # it may have passed the record, worded otherwise
            self._skip_unless(f"{self._source(replace(turner, enabled=True))}.exists()", record.inputs, indent="    ")
        self._body.append(f"    {self._source(turner)}.tap()")
        return True

    def _allow_for_missing(self, number: int, find: Find | None, scenes: list[Scene]) -> None:
        """Skip a row where the teacher showed "not found", or where a search for its record comes back without it."""
        record, steady = find and find.by_input, None
        if self._has_committed:
            return
        if (ended_at := next((each for each in self._missing if each <= number), None)) is not None:
            example = self._missing[ended_at]
            sign = checks.sign_of_not_found(self._locating, example)
            if sign or record:
                del self._missing[ended_at]
            if sign:
                self._body += [
                    f"if {self._source(sign)}.exists():",
                    f"    skip({self._not_found(record.inputs if record else self._naming)})",
                ]
                return
            steady = checks.landmark(self._locating, [*scenes, Scene(example, example.end.page)])
        elif record and self._typed and self._typed[1] & record.inputs:
            box = self._typed[0]
            if all(checks.shows(box, scene) for scene in scenes):
                steady = box
            elif all(checks.is_narrowed(record, scene) for scene in scenes):  # the box was in a filter that has closed
                steady = checks.landmark(self._locating, scenes)
        if record and steady:
            self._expect(Check(steady))
            self._skip_unless(f"{self._source(record.loosely or record)}.exists()", record.inputs)

    def _skip_unless(self, condition: str, inputs: set[str], indent: str = "") -> None:
        self._body += [f"{indent}if not {condition}:", f"{indent}    skip({self._not_found(inputs)})"]

    def _not_found(self, inputs: set[str]) -> str:
        names = sorted(inputs)
        return self._source(Wording(("Nothing was found for ", names[0], "")) if names else Wording(("Not found",)))

    def _check_record(self, number: int, scenes: list[Scene], find: Find | None, must: bool) -> None:
        """Before a page is changed or read, see that it is the row's record. A commit `must` have had such a check."""
        if not self._naming or (find and find.inputs & self._naming):
            return
        if check := checks.record_check(self._locating, scenes, self._naming):
            if number and self._course[number - 1][0].record.searches:  # the example's search had one result
                self._allow_for_missing(number, check, scenes)
            self._expect(Check(check))
            self._matched |= check.inputs
        if must and not self._matched:
            self._body.append(f"decide({in_python(CHECK_THE_RECORD)})")
            self._matched |= self._naming

    def _leave_unused_inputs(self) -> None:
        """An input that no step uses went in under other words, which are the example's. So someone must see to it."""
        used = {node.id for node in ast.walk(ast.parse("\n".join(self._body))) if isinstance(node, ast.Name)}
        unused = [f"“{name}”" for name, parameter in self.entries.parameters.items() if parameter not in used]
        if not unused or "decide" in used:
            return
        ends = (place for place, line in enumerate(self._body) if line.startswith(("commit(", "return ")))
        place = next(ends, len(self._body))
        self._body.insert(place, f"decide({in_python(UNUSED.format(' and '.join(unused)))})")
        self._starts = {number: start + (start >= place) for number, start in self._starts.items()}

    def _facts(self, steps: list[DraftStep], control: Find | None) -> str:
        """Point a commit that needs approval at its sum and its record, where the screen shows them."""
        step, facts = steps[0], {}
        if step.commit == "save":
            return ""
        page, scenes = step.record.page, [Scene(each.example, each.record.page) for each in steps]
        sums = [each for each in page.elements if each.role != "button" and _is_a_sum(each.value or each.label)]
        if step.commit in MONEY and len({each.value or each.label for each in sums}) == 1:
            facts["amount"] = self._locating.best([Sighting(self._first, page, sums[-1])], "read", self._matched)
        names = self._naming or self.entries.texts
        record = (control and control.by_input) or checks.record_check(self._locating, scenes, names)
        if record and all(len(scene.page.all(record.filled(scene.example.inputs))) == 1 for scene in scenes):
            facts["recipient"] = record
        return "".join(f", {name}={self._source(find)}" for name, find in facts.items() if find)

    # Reading

    def _plan_results(self) -> tuple[dict[str, results.Kind], dict[str, str | None]]:
        """Each result's type, and its variable if it has one. A result that is no dictionary has no name."""
        given = [results_by_name(example.data) for example in self._examples]
        kinds = {name: results.kind_of(value, self._first.marks.results.get(name)) for name, value in given[0].items()}
        returned: dict[str, str | None] = {}
        for name, kind in kinds.items():
            pairs = [(example, data[name]) for example, data in zip(self._examples, given, strict=True) if name in data]
            echoes = (key for key in self.entries.texts if all(each.inputs[key] == value for each, value in pairs))
            if echo := next(echoes, None):
                returned[name] = self.entries.parameters[echo]
            elif reading := results.reading_of(self._locating, pairs, kind):
                returned[name] = self._variable_for(name or "result", reading)
            elif self._first.by_hand:
                raise RoutineError(f"Nothing on the screen tells where {name or 'the result'} stands for other inputs.")
            else:
                returned[name] = None
        return kinds, returned

    def _plan_carrying(self) -> None:
        """Trace what was typed, and is no input, to where an earlier screen showed it."""
        for number, steps in enumerate(self._course):
            step = steps[0]
            enters_text = step.verb in ("type", "choose") and step.text.strip()
            if not (enters_text and step.target) or self.entries.inputs_in(step):
                continue
            if carried := results.carried_by(self._locating, steps):
                reading, options = carried
                if reading.is_pointed_at or self.entries.arguments(steps) is None:
                    name = next(iter(names_of(step.target)), "value")[:30]
                    self._carried[number] = self._variable_for(name, reading) + options

    def _variable_for(self, name: str, reading: ResultSource | None = None) -> str:
        variable = parameter_for(name)
        while variable in (*self.entries.parameters.values(), *self._readings, "each", "_"):
            variable += "_"
        if reading:
            self._readings[variable] = reading
        return variable

    def _read(self, number: int, up_to: int) -> None:
        """Write the readings that were made before the step of this number."""
        for variable, reading in [pair for pair in self._readings.items() if pair[1].place <= up_to]:
            del self._readings[variable]
            scenes = [Scene(self._first, [*self._first.records, self._first.end][reading.place].page)]
            self._allow_for_missing(number, reading.find, scenes)
            self._naming |= self._typed[1] if self._typed else set()
            self._check_record(number, scenes, reading.find, must=False)
            if reading.find.inputs:
                self._typed = None
            place = self._source(reading.find)
            value = f"[each{reading.method} for each in {place}.all()]" if reading.is_list else place + reading.method
            self._body.append(f"{variable} = {value}")

    def _end(self, kinds: dict[str, results.Kind], returned: dict[str, str | None]) -> None:
        values = {}
        for name, kind in kinds.items():
            goal = f"Give the task's result{name and f' “{name}”'}, as {'text' if kind == 'text' else f'a {kind}'}"
            values[name] = returned[name] or f"decide({in_python(goal)})"
        if "" in values:
            self._body.append(f"return {values['']}")
        elif values:
            pairs = ", ".join(f"{in_python(name)}: {value}" for name, value in values.items())
            self._body.append(f"return {{{pairs}}}")
        elif not self._has_committed:
            ends = [Scene(example, example.end.page) for example in self._examples]
            if steady := checks.landmark(self._locating, ends):
                self._expect(Check(steady))


def _docstring(prompt: str) -> str:
    escaped = in_python(prompt)[1:-1]
    if "\\" in prompt or '"""' in prompt or prompt.endswith('"'):
        return f'"""{escaped}"""'
    return '"""{}"""'.format(escaped.replace("\\n", "\n").replace('\\"', '"'))


def _goal(step: DraftStep) -> str:
    """Tell a model or a person what the example did here, with none of its data."""
    label = next(iter(names_of(step.target)), "") if step.target and step.target.role != "button" else ""
    place = f" “{label[:60]}”" if label else ""
    goal = {
        "type": f"Fill in the field{place} as the task needs",
        "choose": f"Choose in the list{place} what the task needs",
        "tap": "Tap what the task needs next: here the example chose something that no input names",
        "open_link": "Open the link that the task needs",
    }.get(step.verb, f"Take the task's next step, which in the example was a {step.record.action.replace('_', ' ')}")
    return f"{goal}, and so carry the task out. It cannot be undone" if step.commit else goal


def _is_a_sum(text: str) -> bool:
    return any(figure.currency for figure in figures.readings_of(text).values())
