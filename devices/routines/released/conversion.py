"""Turns a routine of format 1 into a program. What the library cannot say is left to `decide`."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby, takewhile
from typing import Any, NamedTuple

from pydantic import JsonValue

from devices.kinds import DEEDS
from devices.protocol import MAX_NAME_CHARS, MAX_TEXT_CHARS
from devices.routines.calls import wait_allowing_for
from devices.routines.program import MAX_RESULTS, MAX_SOURCE_BYTES, input_key, parameter_for
from devices.routines.released.definition import (
    VALUE,
    Definition,
    ReleasedReading,
    ReleasedStep,
    ReleasedTarget,
    inputs_in,
)
from devices.routines.released.locators import HELPERS, Inexpressible, LocatorWriter, is_exact, said, words_for
from devices.routines.template import Template, column_key, in_python, literal
from devices.shapes import BadSchema, referred_to

LANDMARKS = 5  # that a check of the screen looks for

_KEYS = {"back", "home", "enter", "recents", "notifications"}
_SEARCHES = re.compile(r"\W*(search|find|go|look ?up)\W*", re.IGNORECASE)
_OWN_NAMES = {*HELPERS, "found"}

Keys = tuple[str, ...]


class Converted(NamedTuple):
    source: str
    lines: list[int]  # for each step, and then for the final screen


def as_program(definition: Definition, output_schema: JsonValue = None) -> Converted:
    """`output_schema` gives the types of its results."""
    return _Conversion(definition, output_schema).program()


class _Conversion:
    def __init__(self, definition: Definition, schema: JsonValue) -> None:
        self._steps, self._end, self._schema = definition.steps, definition.end, schema
        self._prompt, self._parameters = _prompt_and_parameters(definition.prompt)
        selecting = (name for step in self._steps if step.target for name in inputs_in(*step.target.patterns))
        self._write = LocatorWriter(self._parameters, set(selecting))
        self._readings = {step.reading.path: step.reading for step in self._steps if step.reading}
        self._paths = list(dict.fromkeys([*(path for path, _ in self._end.echoes), *self._readings]))
        self._saves_at = self._plain_save()

    def program(self) -> Converted:
        bodies = [*self._bodies(), [*self._final_checks(), *self._return()]]
        whole = self._assembled(bodies, self._declared())
        if len(whole.source.encode()) <= MAX_SOURCE_BYTES:
            return whole
        # Each step gets an equal share of the room, and one that needs more is told in words.
        fixed = len(self._assembled([], "").source.encode()) + _size(list(HELPERS.values())) + 500
        share = (MAX_SOURCE_BYTES - fixed) // len(bodies)
        bodies = [
            body if _size(body) <= share and _stands_alone(body) else [self._in_words(place, share)]
            for place, body in enumerate(bodies[:-1])
        ]
        last = 'decide("Check that the job is done, on the record that it names. Give its result, if it has one")'
        return self._assembled([*bodies, [f"return {last}"]], "")

    def _assembled(self, bodies: list[list[str]], declared: str) -> Converted:
        code = "\n".join(line for body in bodies for line in body)
        helpers = [helper for name, helper in HELPERS.items() if re.search(rf"\b{name}[(}}]", code)]
        docstring = '"""' + in_python(self._prompt)[1:-1] + '"""'
        head = "\n\n\n".join([f"{docstring}\n\n{declared}".strip(), *helpers])
        head += f"\n\n\ndef run({', '.join(f'{name}: str' for name in self._parameters.values())}):"
        written, lines = head.split("\n"), []
        if "found[" in code:
            written.append("    found: dict = {}")
        for body in bodies:
            written += [f"    {line}" for line in body]
            lines.append(len(written))
        return Converted("\n".join([*written, ""]), lines)

    # Steps

    def _bodies(self) -> list[list[str]]:
        """The statements for each step. Optional steps of one screen stand or fall together."""
        bodies: list[list[str]] = []
        by_screen = groupby(enumerate(self._steps), lambda each: each[1].screen.landmarks if each[1].optional else None)
        for landmarks, group in by_screen:
            places = [place for place, _ in group]
            bodies += map(self._step, places) if landmarks is None else self._optional(places)
        return bodies

    def _optional(self, places: list[int]) -> list[list[str]]:
        steps = [self._steps[place] for place in places]
        has_secrets = any(step.secret and not step.secret.captcha for step in steps)
        if has_secrets and not any(step.is_sensitive or step.reading for step in steps):
            return [["login()"], *([] for _ in steps[1:])]
        first = steps[0]
        try:
            signs = [self._write.locator(first.target)[0]] if first.target else []
        except Inexpressible:
            signs = []
        signs += self._write.landmarks(first.screen.landmarks)
        ask = f"Answer yes or no. Does the screen call for this? {_words(first)}"
        condition = f"{signs[0]}.exists()" if signs else f"yes(decide({self._write.text(ask)}))"
        if len(places) > 1 and not has_secrets and not any(step.secret for step in steps):
            return [body for place in places for body in self._optional([place])]
        bodies = [[f"    {line}" for line in self._step(place)] for place in places]
        return [[f"if {condition}:", *bodies[0]], *bodies[1:]]

    def _step(self, place: int) -> list[str]:
        step = self._steps[place]
        # Typing has found its field on this screen, and has read back what it holds.
        typed = list(takewhile(_is_plain_typing, reversed(self._steps[:place])))
        read_back = {("field", each.target.id or "", each.text) for each in typed if each.target}
        shows = [shown for shown in step.screen.shows if (shown.role, shown.id, shown.text) not in read_back]
        lines = self._long_wait(step.screen.landmarks, step.wait_s, before=self._steps[place - 1]) if place else []
        lines += self._app_check(place)
        lines += [line for shown in shows for line in self._write.check(shown)]
        if (step.is_sensitive or place == self._saves_at or step.action == "press") and not typed:
            lines += self._screen_check(step.screen.landmarks)
        if step.pages:
            sought = said(filter(None, (each.text for each in step.pages.until))) or _place_of(step)
            goal = f"Turn to the page that shows {sought}, and do nothing more. If several fit, end the job"
            lines.append(f"decide({self._write.text(goal)})")
        try:
            if step.is_decided:
                raise Inexpressible
            return [*lines, *self._commit(place)] if self._kind(place) else [*lines, *self._action(place)]
        except Inexpressible:
            why = f" ({literal(step.untraced)})" if step.untraced else ""
            return [*lines, *self._left_to_decide(place, self._write.text(_words(step) + why))]

    def _left_to_decide(self, place: int, goal: str) -> list[str]:
        if kind := self._kind(place):
            return [f'commit("{kind}", control_to({goal}))']
        if reading := self._steps[place].reading:
            return self._keep(place, self._typed(reading.path, f"decide({goal})"))
        return [f"decide({goal})"]

    def _in_words(self, place: int, room: int) -> str:
        """One statement of at most so many bytes. The person or model who takes it is told the prompt too."""
        words = "".join(filter(str.isprintable, _words(self._steps[place]))).replace('"', "”").replace("\\", "/")
        when = "If it is asked for: " if self._steps[place].optional else "On the job's own record: "
        goal = in_python(when + words.encode()[: max(0, room - 80)].decode(errors="ignore"))
        return f'commit("{kind}", control_to({goal}))' if (kind := self._kind(place)) else f"decide({goal})"

    def _action(self, place: int) -> list[str]:
        step = self._steps[place]
        text = self._write.text(step.text or "", "escaped" if step.action == "open_link" else "")
        # Format 1 answered a login wherever it met one. Where it was taught one, that has its own place.
        then_login = [] if any(each.secret for each in self._steps) else ["login()"]
        match step.action:
            case "open_app":
                return [f"open_app({text}{', restart=True' if 'restart' in step.manner else ''})", *then_login]
            case "open_link":
                return [f"open_link({text})", *then_login]
            case "press" if step.text in _KEYS:
                return [f"press({text})"]
            case "read" if step.reading and step.target:
                return self._read(place, step.reading, step.target)
            case "tap" | "long_press" | "type" if step.target:
                found, checks = self._write.locator(step.target)
                return [*checks, f"{found}.{_verb(step, step.target, found, text)}"]
        raise Inexpressible

    def _commit(self, place: int) -> list[str]:
        step, before = self._steps[place], self._steps[max(0, place - 1)]
        enters = step.action == "press" and step.text == "enter" and before.action == "type" and not before.is_decided
        if not enters and step.action != "tap":
            raise Inexpressible
        target = before.target if enters else step.target
        if target is None or (target.role == "field") != enters:  # on a field, a commit presses Enter
            raise Inexpressible
        found, checks = self._write.locator(target)
        if target.on is not None:
            checks.append(f'assert {"" if target.on else "not "}{found}.is_on(), "The switch stands so already."')
        return [*checks, f'commit("{self._kind(place)}", {found})']

    def _kind(self, place: int) -> str:
        step = self._steps[place]
        if step.is_sensitive:
            return next((kind for kind in (step.effect, step.sensitive) if kind in DEEDS), "other")
        return "save" if place == self._saves_at else ""

    def _plain_save(self) -> int | None:
        """Format 1 did not mark a tap that lasts unless the guard stopped it. The last one is taken to, since a run
        may begin again until it commits. Opening a record or searching, in order to read, does not."""
        acting = [place for place, step in enumerate(self._steps) if step.action == "tap" and not step.optional]
        if not acting or any(step.is_sensitive for step in self._steps[acting[-1] :]):
            return None
        target = self._steps[acting[-1]].target
        if target is None or self._steps[acting[-1]].is_decided or target.role != "button":
            return None
        only_looks = not target.push or any(map(_SEARCHES.fullmatch, target.texts))
        return None if self._readings and only_looks else acting[-1]

    def _long_wait(self, landmarks: Sequence[str], wait_s: float, before: ReleasedStep) -> list[str]:
        """Wait for the first thing that is new on a screen for which the taught job waited."""
        new = [each for each in landmarks if each not in before.screen.landmarks] if wait_s >= 1 else []
        return [f"expect({mark}, seconds={wait_allowing_for(wait_s)})" for mark in self._write.landmarks(new)][:1]

    def _app_check(self, place: int) -> list[str]:
        """Check the app and site where they change, and again before anything is typed or lasts."""
        step, before = self._steps[place], self._steps[place - 1]
        app, site = step.screen.app, step.screen.site
        is_known = place > 0 and (before.screen.app, before.screen.site) == (app, site) and not before.optional
        is_known = is_known and before.action not in ("open_app", "open_link")
        if not app or step.action in ("open_app", "open_link") or (step.action, step.text) == ("press", "home"):
            return []
        if is_known and not (self._kind(place) or (step.action == "type" and before.action != "type")):
            return []
        return [f"expect_app({', '.join(in_python(each) for each in (app, site) if each)})"]

    def _screen_check(self, landmarks: Sequence[str]) -> list[str]:
        marks = list(self._write.landmarks(landmarks))[:LANDMARKS]
        return [f"expect_most([{', '.join(marks)}])"] if len(marks) > 1 else [f"expect({mark})" for mark in marks]

    def _final_checks(self) -> list[str]:
        end = self._end
        lines = self._long_wait(end.screen.landmarks, end.wait_s, before=self._steps[-1])
        lines += [line for shown in end.screen.shows for line in self._write.check(shown)]
        # Words that had no id may have moved to an element with one, and a locator cannot ask for no id.
        stays = {shown.text for shown in end.screen.shows}
        gone = [shown for shown in end.gone if is_exact(shown.id) or shown.text not in stays]
        lines += [line for shown in gone for line in self._write.check(shown, gone=True)]
        lines += [f"expect({mark}, gone=True)" for mark in self._write.landmarks(end.screen.without)]
        # A screen that stays in place shows nothing by its landmarks, and no call can look for an unknown message.
        shows_an_effect = gone or {*end.screen.shows} - {*self._steps[-1].screen.shows}
        if end.may_add is not None and not shows_an_effect and not self._steps[-1].reading:
            lines.append('decide("Check that the last step worked, and that no error shows. If not, end the job")')
        return [*lines, *self._screen_check(end.screen.landmarks)]

    # Results

    def _read(self, place: int, reading: ReleasedReading, target: ReleasedTarget) -> list[str]:
        is_whole = reading.pattern == f"{{{VALUE}}}"
        others = tuple(text for text in target.texts if text != reading.pattern)
        if (is_whole and reading.line is not None and (reading.line or others)) or (
            reading.line is None and not is_whole
        ):
            raise Inexpressible  # it is told from its element's other texts only by its place
        matches = "" if is_whole else self._write.expression(reading.pattern, any_case=True)
        found, checks = self._write.locator(target.model_copy(update={"texts": others}), matches)
        kind = self._type_of(reading.path)
        if kind == "number":
            value = f"{found}.number({in_python(reading.decimal_mark) if reading.decimal_mark else ''})"
        else:
            value = f"{found}.date()" if kind == "date" else self._typed(reading.path, f"{found}.text()", is_text=True)
        if reading.figure and kind == "text":
            checks.append(rf'assert re.search(r"\d", {found}.text()), "The value has no digits."')
        return [*checks, *self._keep(place, value)]

    def _keep(self, place: int, value: str) -> list[str]:
        paths = [step.reading.path if step.reading else None for step in self._steps]
        slot = f"found[{self._paths.index(paths[place] or ())}]"
        if paths.index(paths[place]) < place:
            return [f'assert {slot} == {value}, "The value shows in two places, and they disagree."']
        return [f"{slot} = {value}"]

    def _typed(self, path: Keys, given: str, is_text: bool = False) -> str:
        kind = self._type_of(path)
        if kind in ("number", "boolean"):
            return f"{'number' if kind == 'number' else 'yes'}({given})"
        return given if is_text else f"str({given})"

    def _type_of(self, path: Keys) -> str:
        options = list(_options_at(path, self._schema))
        types = {kind for option in options for kind in _listed(option.get("type")) if isinstance(kind, str)}
        was_a_number = path in self._readings and self._readings[path].number
        if types & {"number", "integer"} and (was_a_number or "string" not in types):
            return "number"
        if "boolean" in types and "string" not in types:
            return "boolean"
        if any(option.get("format") == "date" for option in options):
            return "date"
        return "number" if was_a_number and not types else "text"

    def _declared(self) -> str:
        """RESULTS can name only a flat result."""
        names = [path[0] for path in self._paths if len(path) == 1 and path[0]]
        is_flat = len({column_key(name) for name in names}) == len(self._paths) <= MAX_RESULTS
        if self._end.untraced or not (names and is_flat):
            return ""
        return "RESULTS = {" + ", ".join(f'{in_python(name)}: "{self._type_of((name,))}"' for name in names) + "}"

    def _return(self) -> list[str]:
        if self._end.untraced:
            return [f"return decide({in_python(f'Give the result of the job. ({self._end.untraced})')})"]
        values = {path: self._typed(path, self._write.text(text), is_text=True) for path, text in self._end.echoes}
        values |= {path: f"found[{self._paths.index(path)}]" for path in self._readings}
        return [f"return {_nested(values)}"] if values else []


def _prompt_and_parameters(prompt: str) -> tuple[str, dict[str, str]]:
    """Each input's parameter, by its old name. One whose name can be no parameter's is renamed in the prompt."""
    template = Template(prompt.replace("\t", " "))  # a docstring's tabs would be widened
    taken, renamed = {input_key(name) for name in template.names}, {}
    parameters: dict[str, str] = {}
    spare = (f"input {number}" for number in count(1) if f"input_{number}" not in taken)
    for name in template.names:
        parameter = parameter_for(name)
        is_usable = parameter.isidentifier() and input_key(parameter) == input_key(name)
        if (
            not is_usable
            or len(name.encode()) > MAX_NAME_CHARS
            or input_key(name) in map(input_key, parameters.values())
        ):
            renamed[name] = next(spare)
            parameter = parameter_for(renamed[name])
        parameters[name] = f"{parameter}_" if parameter in _OWN_NAMES else parameter
    if renamed:
        pieces = enumerate(template.pieces)
        prompt = "".join(f"{{{renamed.get(piece, piece)}}}" if n % 2 else literal(piece) for n, piece in pieces)
    if len(prompt) > MAX_TEXT_CHARS:
        prompt = literal("…".join(template.plain)[: MAX_TEXT_CHARS // 2])
    return prompt.replace("\t", " ").strip() or "Do the job", parameters


def _verb(step: ReleasedStep, target: ReleasedTarget, found: str, text: str) -> str:
    if step.action == "type":
        return (
            "type_secret()" if step.secret else f"type({f'{found}.text() + ' if 'append' in step.manner else ''}{text})"
        )
    if step.action == "long_press":
        return "tap(hold=True)"
    return "tap()" if target.on is None else f"set({not target.on})"


def _is_plain_typing(step: ReleasedStep) -> bool:
    return step.action == "type" and not (step.is_decided or step.is_sensitive or step.optional)


def _place_of(step: ReleasedStep) -> str:
    return words_for(step.target) if step.target else "the screen"


def _words(step: ReleasedStep) -> str:
    """A pattern that tells a person what the step does."""
    place, text = _place_of(step), step.text or ""
    match step.action:
        case "type":
            what = f"the secret «{literal(step.secret.name[:MAX_NAME_CHARS])}»" if step.secret else f"“{text}”"
            return f"{'Add' if 'append' in step.manner else 'Type'} {what} into {place}"
        case "read":
            name = ".".join(step.reading.path) if step.reading else ""
            return f"Read the {literal(name) or 'result'} from {place}, and give just that value"
        case "open_app" | "open_link":
            return f"Open {literal(step.app_name) or text}"
        case "press":
            return f"Press {text}"
        case "slide":
            return f"Slide {place}" + (text and f" to {text}%")
    return f"{step.action.replace('_', '-').capitalize()} {place}"


def _nested(values: dict[Keys, str]) -> str:
    if () in values:
        return values[()]
    inner = {
        key: _nested({path[1:]: value for path, value in values.items() if path[0] == key})
        for key in dict.fromkeys(path[0] for path in values)
    }
    return "{" + ", ".join(f"{in_python(key)}: {value}" for key, value in inner.items()) + "}"


def _options_at(path: Keys, schema: JsonValue) -> Iterator[dict[str, Any]]:
    """The schemas of the value at this path, as far as `properties`, `anyOf`, `oneOf` and local references tell."""

    def options(part: Any) -> list[dict[str, Any]]:
        if isinstance(part, dict) and isinstance(part.get("$ref"), str):
            try:
                part = referred_to(part["$ref"], schema)
            except BadSchema:
                return []
        inner = [*_listed(part.get("anyOf")), *_listed(part.get("oneOf"))] if isinstance(part, dict) else []
        return [each for each in (part, *inner) if isinstance(each, dict)]

    found = options(schema)
    for key in path:
        described = (each.get("properties") for each in found)
        found = options(next((each[key] for each in described if isinstance(each, dict) and key in each), None))
    return iter(found)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _stands_alone(body: list[str]) -> bool:
    """Whether a step needs none of the others, which may have been put into words."""
    return not any(line.startswith((" ", "if ")) or "found[" in line for line in body)


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 5 for line in lines)
