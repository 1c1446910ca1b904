"""Running a program over the screens of a kept run, to see where it would act otherwise. No phone is touched."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import JsonValue

from devices.agent.screen import Element
from devices.agent.secrets.logins import links_to_a_login
from devices.routines import dates, figures
from devices.routines.arrangement import is_inside
from devices.routines.calls import READS, Call
from devices.routines.errors import ProgramError, RoutineError, Unsure
from devices.routines.inputs import value_of
from devices.routines.page import Page, Use, is_same_link, names_of, text_of
from devices.routines.program import Program
from devices.routines.reading import shaped, value_read
from devices.routines.recordings import Record, Recording, read_record, results_by_name
from devices.routines.sandbox import Paused, Sandbox
from devices.routines.texts import folded


@dataclass(frozen=True)
class Difference:
    line: int | None
    step: int | None  # of the run, from 0
    words: str


class _Differs(Exception):
    """The program leaves the run's course, so the run's later screens say nothing about it."""


def differences(program: Program, run: Recording) -> list[Difference]:
    """Where the program would not do as the run did. It is followed up to the first such place."""
    records = [read_record(each) for each in (*run.steps, run.end)]
    if None in records:
        return []
    course = _Course([record for record in records if record], program)
    line = None
    try:
        sandbox = Sandbox(program.source, program.arguments(run.inputs or {}), datetime.now(UTC))
        at = sandbox.start()
        while isinstance(at, Paused):
            line = at.call.line
            if at.call.name == "decide":
                return [
                    Difference(line, course.place, "From here a model or a person decides, which cannot be compared.")
                ]
            if at.call.name == "skip":
                return course.left_undone(line, f"It would skip the row ({at.call.value})", run.data is not None)
            at = sandbox.resume(at, {"value": course.follow(at.call)})
    except ProgramError as error:
        return [Difference(error.line, course.place, f"It would fail: {error.cause}.")]
    except RoutineError as error:
        return [Difference(None, None, f"It does not take this run's inputs. {error}")]
    except (Unsure, _Differs) as why:
        return [Difference(line, course.place, f"It would stop. {why}" if isinstance(why, Unsure) else str(why))]
    return course.left_undone(line, "It would end", False) or _other_results(at.data, run.data, course.page, line)


class _Course:
    """A run's screens, and how far a program has followed them."""

    def __init__(self, records: list[Record], program: Program) -> None:
        self._records, self._at = records, 0
        self._pages = [Page(record.elements, record.height, program.fixed_words) for record in records]

    @property
    def place(self) -> int | None:
        return self._at if self._at < len(self._records) - 1 else None

    @property
    def page(self) -> Page:
        return self._pages[self._at]

    def follow(self, call: Call) -> JsonValue:
        """The reply that the run's screens give to a call."""
        if call.name in ("exists", "all", "expect", *READS):
            return self._look(call)
        if call.name == "expect_app":
            record = self._records[self._next_step()]
            call.check_app(record.app, record.site)
            return None
        if call.name == "login":
            self._pass_login(call)
            return None
        for at in range(self._at, len(self._records) - 1):
            if self._did(call, at):
                self._at = at + 1
                if call.name == "choose":
                    self._pass_choice(call)
                return None
            if not self._is_aside(at):
                break
        if self._needs_nothing(call):
            return None
        self._at = self._next_step()
        if call.locator and self.place is not None:
            self.page.one(call.target, "tap" if call.name in ("tap", "commit") else "type")
        did = f"the run {_told(self._records[self._at])}" if self.place is not None else "the run had ended"
        raise _Differs(f"It would now: {call.words}. There {did}.")

    def left_undone(self, line: int | None, what: str, had_result: bool) -> list[Difference]:
        self._at = self._next_step()
        if self.place is not None:
            return [Difference(line, self.place, f"{what}, where the run {_told(self._records[self._at])}.")]
        return [Difference(line, None, f"{what}, where the run brought back a result.")] if had_result else []

    def _next_step(self) -> int:
        return next(at for at in range(self._at, len(self._records)) if not self._is_aside(at))

    def _is_aside(self, at: int) -> bool:
        """Whether a step only cleared the way, as the library does by itself."""
        record = self._records[at]
        target = record.at(record.target)
        only_focuses = (
            record.action == "tap" and target is not None and target.role in ("field", "text") and not target.is_part
        )
        return record.action in ("scroll", "wait") or ((record.dismisses or only_focuses) and not record.sensitive)

    def _look(self, call: Call) -> JsonValue:
        """What a run saw between two steps is spread over the screens of its scrolls."""
        pages, problem = self._pages[self._at : self._next_step() + 1], None
        for page in sorted(pages, key=lambda each: -len(each.elements)):
            try:
                if call.name in READS:
                    element = page.one(call.target, "read")
                    is_on = element.checked or element.selected
                    return (
                        is_on if call.name == "is_on" else value_read(call, text_of(element, call.target), page, None)
                    )
                if found := page.all(call.target):
                    if call.gone:
                        raise Unsure(f"The screen still shows {call.target.words}.")
                    return list(page.pins(found)) if call.name == "all" else True
            except Unsure as unsure:
                problem = unsure
        if problem or (call.name == "expect" and not call.gone):
            raise problem or Unsure(f"The screen does not show {call.target.words}.")
        return [] if call.name == "all" else False

    def _did(self, call: Call, at: int) -> bool:
        record, page = self._records[at], self._pages[at]
        given = record.arguments
        match call.name, record.action:
            case "open_app", "open_app":
                return call.value.casefold() in f"{given.get('app')} {record.app_name}".casefold()
            case "open_link", "open_link":
                return str(given.get("url")).partition("?")[0] == call.value.replace(" ", "%20").partition("?")[0]
            case "press", "press":
                return given.get("key") == call.value
            case ("tap" | "commit" | "set" | "choose", "tap" | "long_press") | ("commit", "press"):
                return _is_on(call, page, record, "set" if call.name == "set" else "tap")
            case "type" | "choose" | "type_secret", "type":
                is_same = call.name == "type_secret" or _is_same_value(call, str(given.get("text")))
                return is_same and _is_on(call, page, record, "type")
        return False

    def _needs_nothing(self, call: Call) -> bool:
        """Whether the run took no step because there was none to take."""
        with suppress(Unsure):
            page = self._pages[self._next_step()]
            if call.name == "set":
                return page.one(call.target, "set").checked == call.on
            if call.name == "choose":
                return folded(page.one(call.target, "choose").value) == folded(call.value)
        return self._at == 0 and (call.name in ("open_app", "open_link") or call.value == "home")

    def _pass_login(self, call: Call) -> None:
        at = self._next_step()
        if (target := self._records[at].at(self._records[at].target)) and call.by_link and links_to_a_login([target]):
            self._at = at + 1
            at = self._next_step()
        while (record := self._records[at]).secret and record.secret.signs_in:
            self._at = at + 1
            at = self._next_step()
            if not self._records[at].secret and at < len(self._records) - 1:  # the step that sends it
                self._at = at + 1
                at = self._next_step()
                if self._records[at].action == "open_link" and self._records[at].line == record.line is not None:
                    self._at = at + 1  # the link that the login got in the way of

    def _pass_choice(self, call: Call) -> None:
        while self.place is not None:
            record = self._records[self._at]
            option = record.at(record.target)
            is_it = option is not None and folded(call.value) in map(folded, option.names)
            if not (
                is_it
                or record.action in ("scroll", "type")
                or (option and option.is_pop_up and call.value_type == "date")
            ):
                if call.value_type == "date":
                    return
                raise _Differs(f"It would choose “{call.value}”, where the run {_told(record)}.")
            self._at += 1
            if is_it:
                return


def _is_on(call: Call, page: Page, record: Record, use: Use) -> bool:
    """Whether the call means the element that the run's step was taken on."""
    with suppress(Unsure):
        element = page.one(call.target, use)
        target = record.at(record.target)
        return target is not None and (
            is_inside(element, target.path) or is_inside(target, element.path) or is_same_link(element, target)
        )
    return False


def _is_same_value(call: Call, typed: str) -> bool:
    if call.value_type == "date":
        return call.value in (day.isoformat() for day in dates.readings_of(typed, short_years=True).values())
    if call.value_type == "Decimal":
        return any(figure.value == value_of("Decimal", call.value) for figure in figures.readings_of(typed).values())
    return folded(typed) == folded(call.value)


def _told(record: Record) -> str:
    target: Element | None = record.at(record.target)
    name = f" “{names_of(target)[0][:80]}”" if target and names_of(target) else ""
    if record.action == "type":
        return f"typed “{str(record.arguments.get('text', 'a secret'))[:80]}” into{name or ' a field'}"
    if record.action == "tap":
        return f"tapped{name or ' something that has no name'}"
    what = next((str(record.arguments[key]) for key in ("app", "url", "key") if key in record.arguments), name.strip())
    return f"took the step {record.action.replace('_', ' ')} {what[:200]}".strip()


def _other_results(now: JsonValue, before: JsonValue, page: Page, line: int | None) -> list[Difference]:
    given, kept = (results_by_name(each, unnamed="the result") for each in (now, before))
    found = []
    for name, was in kept.items():
        if name not in given:
            found.append(Difference(line, None, f"It would not bring back {name}, which the run did."))
        elif not _is_same_result(given[name], was, page):
            words = f"It would give {name} as {given[name]!r:.200}, where the run gave {was!r:.200}."
            found.append(Difference(line, None, words))
    return found


def _is_same_result(now: JsonValue, was: JsonValue, page: Page) -> bool:
    """A person who teaches gives a value as the screen writes it."""
    schemas: list[JsonValue] = [{"type": "number"}, {"format": "date"}]
    for schema in schemas:
        with suppress(Unsure):
            if shaped(now, schema, page, None) == shaped(was, schema, page, None):
                return True
    return now == was
