"""A job's recorded actions as the steps that they meant: a login, a choice from a list, a commit."""

from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile
from typing import Literal, get_args

from devices.agent.actions.base import Effect
from devices.agent.screen import Element
from devices.agent.secrets.logins import SIGNING_IN
from devices.routines import dates
from devices.routines.arrangement import is_inside
from devices.routines.drafting.example import Example
from devices.routines.page import names_of
from devices.routines.recordings import Record
from devices.routines.texts import folded

Verb = Literal[
    "open_app", "open_link", "press", "login", "tap", "hold", "type", "type_secret", "choose", "set", "decide"
]  # fmt: skip

NARROWED_ROWS = 8  # fewer than any list shows on a full page

_ASIDES = ("scroll", "wait")  # the library does these by itself
_EDITS = {"append", "erase"}


@dataclass(frozen=True)
class DraftStep:
    verb: Verb
    example: Example = field(repr=False)
    places: tuple[int, ...]  # of the records that it stands for
    text: str = ""  # what is typed, chosen or opened
    commit: str = ""  # its kind, if it is one
    is_optional: bool = False
    turner: "DraftStep | None" = None  # the tap that turned a list's pages until this step's record showed

    @property
    def record(self) -> Record:
        return self.example.records[self.places[0]]

    @property
    def target(self) -> Element | None:
        return self.record.at(self.record.target)

    @property
    def after(self) -> Record:
        """The screen that it led to, once the job had waited for that."""
        following = self.example.records[self.places[-1] + 1 :]
        return next((record for record in following if record.action != "wait"), self.example.end)

    @property
    def waited_s(self) -> float:
        """How long the job waited after it."""
        waits = takewhile(lambda record: record.action in _ASIDES, self.example.records[self.places[-1] + 1 :])
        return sum(seconds for record in waits if isinstance(seconds := record.arguments.get("seconds"), int | float))

    @property
    def closes_pop_up(self) -> bool:
        return self.places[0] in self.example.marks.pop_ups

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for the same step in two examples."""
        target = self.target
        if target is None:
            return self.verb, self.text if self.verb == "press" else ""
        is_a_label = target.role != "button" or target.is_push_button or not target.cell
        name = self.example.wording_of(next(iter(names_of(target)), ""))
        if name.names:
            return self.verb, target.role, "input"
        return self.verb, target.role, name.rest if is_a_label else ""


def steps_of(example: Example) -> list[DraftStep]:
    steps = [_step(example, place) for place, record in enumerate(example.records) if record.action not in _ASIDES]
    for merge in (_with_logins, _without_idle_taps, _with_choices, _with_page_turns, _with_commits):
        steps = merge(steps)
    return steps


def aligned(first: list[DraftStep], other: list[DraftStep]) -> list[DraftStep | None]:
    """For each step of the first example, the other's same step."""
    paired: list[DraftStep | None] = [None] * len(first)
    matcher = SequenceMatcher(None, [step.key for step in first], [step.key for step in other], autojunk=False)
    for kind, start, end, other_start, other_end in matcher.get_opcodes():
        pairs = list(zip(first[start:end], other[other_start:other_end], strict=False))
        is_alike = end - start == other_end - other_start and all(a.key[:2] == b.key[:2] for a, b in pairs)
        if kind == "equal" or is_alike:
            paired[start:end] = other[other_start:other_end]
    return paired


def _step(example: Example, place: int) -> DraftStep:
    record = example.records[place]
    given, target = record.arguments, record.at(record.target)
    step = DraftStep("decide", example, (place,), commit=_stopped_as(record))
    match record.action:
        case "open_app":
            return replace(step, verb="open_app", text=record.app_name or str(given.get("app")))
        case "open_link":
            return replace(step, verb="open_link", text=str(given.get("url")))
        case "press":
            return replace(step, verb="press", text=str(given.get("key")))
        case "type" if target and record.secret:
            return replace(step, verb="login" if record.secret.signs_in else "type_secret")
        case "type" if target and "«" not in (text := str(given.get("text", ""))) and not given.keys() & _EDITS:
            return replace(step, verb="type", text=text)
        case "tap" if target and target.role == "switch" and not step.commit:
            return replace(step, verb="set")
        case "tap" | "long_press" if target:
            is_passing = record.dismisses and target.is_pop_up
            return replace(step, verb="tap" if record.action == "tap" else "hold", is_optional=is_passing)
        case "swipe" if not step.commit and _only_scrolled(record, step.after):
            return replace(step, verb="tap", places=(place,), text="scroll")
    return step


def _stopped_as(record: Record) -> str:
    """What was stopped when it was taught always stops."""
    kind = record.sensitive or str(record.arguments.get("effect", "none"))
    if kind == "none":
        return ""
    return kind if kind in get_args(Effect) else "other"


def _only_scrolled(before: Record, after: Record) -> bool:
    target = before.at(before.target)
    lists = (each for each in before.page.elements if each.role == "list")
    is_in_list = target is None or any(is_inside(target, each.path) for each in lists)
    return is_in_list and before.app == after.app and not any(each.is_pop_up for each in after.page.elements)


def _with_logins(steps: list[DraftStep]) -> list[DraftStep]:
    """All the typing and tapping on a login's screens is one `login()`, and the link that led there may not come."""
    merged: list[DraftStep] = []
    is_sent = True
    for step in steps:
        if (
            merged
            and step.target
            and any(map(SIGNING_IN.fullmatch, step.target.names))
            and _gives_a_name_first(merged[-1], step)
        ):
            step = replace(merged[-1], verb="login", places=merged.pop().places + step.places)  # no password may follow
        elif step.verb == "login":
            while merged and merged[-1].verb in ("tap", "type") and _is_on_the_same_form(merged[-1], step):
                step = replace(step, places=merged.pop().places + step.places)
            if len(merged) > 1 and _gives_a_name_first(*merged[-2:]):
                step = replace(step, places=merged[-2].places + merged[-1].places + step.places)
                del merged[-2:]
            if merged and merged[-1].verb == "login":
                step = replace(step, places=merged.pop().places + step.places)
            elif merged and (link := merged[-1].target) and any(map(SIGNING_IN.search, link.names)):
                merged[-1] = replace(merged[-1], is_optional=True, commit="")
            is_sent = False
        elif not is_sent and step.verb in ("tap", "press", "set", "type"):
            is_sent = step.verb == "press" or (
                step.verb == "tap" and step.target is not None and step.target.role != "field"
            )
            step = replace(merged[-1], places=merged.pop().places + step.places)
        merged.append(step)
    return merged


def _gives_a_name_first(typing: DraftStep, sending: DraftStep) -> bool:
    """Whether these two typed a user name in plain, and sent it, if a login is what they were part of."""
    elements = typing.record.page.elements
    boxes = [each for each in elements if each.role == "field" and not (each.read_only or each.covered)]
    return (
        typing.record.action == "type"
        and not (typing.verb == "login" or typing.record.searches)
        and sending.verb in ("tap", "press")
        and boxes == [typing.target]
        and not typing.example.wording_of(typing.text).names
    )


def _is_on_the_same_form(step: DraftStep, login: DraftStep) -> bool:
    target = step.target
    return (
        target is not None
        and target.role == "field"
        and login.record.at(target.path) is not None
        and step.record.app == login.record.app
        and any(e.password for e in step.record.page.elements)
    )


def _without_idle_taps(steps: list[DraftStep]) -> list[DraftStep]:
    """Leave out a swipe that scrolled, a tap that only focused a field or closed a picker, and what was retyped."""
    kept: list[DraftStep] = []
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        target = step.target
        if step.verb == "tap" and not step.commit and target:
            is_focusing = (
                target.role == "field"
                and following is not None
                and following.verb in ("type", "type_secret")
                and _is_same(target, following.target)
            )
            is_on_words = target.role == "text" and not target.is_part and _shows_no_more(step.after, step.record)
            if is_focusing or is_on_words:
                continue
        if step.verb == "type" and following and following.verb == "type" and _is_same(target, following.target):
            continue
        if (step.verb, step.text) != ("tap", "scroll"):
            kept.append(step)
    return kept


def _is_same(one: Element | None, other: Element | None) -> bool:
    if not (one and other) or (one.role, one.ids, one.names) != (other.role, other.ids, other.names):
        return False
    return bool(one.ids or one.names) or one.path == other.path


def _shows_no_more(after: Record, before: Record) -> bool:
    return after.page.texts <= before.page.texts


def _with_choices(steps: list[DraftStep]) -> list[DraftStep]:
    """Opening a list or a date picker, and what was then tapped in it, is one `choose`."""
    merged: list[DraftStep] = []
    place = 0
    while place < len(steps):
        step, box = steps[place], steps[place].target
        place += 1
        if step.verb == "tap" and box and not step.commit:
            inside = list(takewhile(partial(_is_in_a_list, opener=step), steps[place:]))
            if choice := _choice(step, inside):
                step, place = choice, place + len(choice.places) - 1
        merged.append(step)
    return merged


def _is_in_a_list(step: DraftStep, opener: DraftStep) -> bool:
    target = step.target
    is_new = target is not None and not any(
        _is_same(target, each)
        for each in opener.record.page.elements
        if each.role == target.role and each.path == target.path
    )
    return step.verb in ("tap", "type", "set") and not step.commit and is_new


def _choice(opener: DraftStep, inside: list[DraftStep]) -> DraftStep | None:
    box = opener.target
    assert box
    for count, step in enumerate(inside, 1):
        places = opener.places + tuple(each.places[0] for each in inside[:count])
        option, now = step.target, step.after.at(box.path)
        assert option
        shown = (now.value, *now.names) if now and now.role == box.role else ()
        if day := next((text for text in shown if dates.readings_of(text) and opener.example.day_written(text)), None):
            if option.is_pop_up and day not in (box.value, *box.names):
                return replace(opener, verb="choose", places=places, text=day)
        elif box.is_drop_down and step.verb != "type" and option.names:
            is_shown = option.is_pop_up or any(folded(option.names[0]) in folded(text) for text in shown)
            is_a_menu = not box.value and not (now and now.value)  # its entries do something, and are no value
            wording = opener.example.wording_of(option.names[0])
            says_more = wording.names and wording.rest  # than the input, so it is found as a record in a list is
            if is_shown and not (is_a_menu or says_more):
                return replace(opener, verb="choose", places=places, text=option.names[0])
            return None
    return None


def _with_page_turns(steps: list[DraftStep]) -> list[DraftStep]:
    """Each row has its record on another page, so the taps that turned to the example's are no steps of their own."""
    kept: list[DraftStep] = []
    for step in steps:
        while kept and _turns_to(kept[-1], step):
            step = replace(step, turner=kept.pop())
        kept.append(step)
    return kept


def _turns_to(turn: DraftStep, step: DraftStep) -> bool:
    """Whether a tap below a list brought other rows into that list, among them the one that an input names."""
    turner, chosen = turn.target, step.target
    if not (turn.verb == "tap" and turner and chosen and not turn.commit and step.record.page.is_one_of_many(chosen)):
        return False
    before, after = turn.record.page, step.record.page
    named = {name for each in after.row_of(chosen) for name in each.names if step.example.wording_of(name).names}
    rows = after.row_path(chosen)[:-1]
    listed = before.inside(rows)
    return (
        bool(named)
        and named.isdisjoint(before.texts)
        and before.longest_list_in(rows) > NARROWED_ROWS
        and not any(map(str.isdigit, turner.label))
        and listed[-1].path <= turner.path
    )


def _with_commits(steps: list[DraftStep]) -> list[DraftStep]:
    """Mark what sends a filled-in form, and the last tap of a job that brings nothing back, as a `save`."""
    marked: list[DraftStep] = []
    edits: list[DraftStep] = []
    last = max((place for place, step in enumerate(steps) if step.verb == "tap" and not step.is_optional), default=-1)
    for place, step in enumerate(steps):
        example, target = step.example, step.target
        sends = (
            step.text == "enter"
            if step.verb == "press"
            else step.verb == "tap" and bool(target and target.is_push_button)
        )
        is_a_search = sends and _is_a_search(edits, step, steps[place + 1 :])
        if step.verb == "press" and is_a_search and step.record.sensitive == "submit":
            step = replace(step, commit="")  # the guard still judges it
        leaves_form = not (edits and any(_is_same(edits[-1].target, each) for each in step.after.page.elements))
        is_last = place == last and not example.data and not any(each.verb != "tap" for each in steps[place + 1 :])
        saves = (sends and bool(edits) and not is_a_search and (leaves_form or place >= last)) or is_last
        if example.marks.not_found:
            saves = False
        if not step.commit and (step.places[0] in example.marks.commits or (saves and not step.closes_pop_up)):
            step = replace(step, commit="save")
        if step.verb in ("type", "choose", "set"):
            edits.append(step)
        elif step.commit or is_a_search or step.verb in ("open_app", "open_link") or leaves_form:
            edits = []
        marked.append(step)
    return marked


def _is_a_search(edits: list[DraftStep], step: DraftStep, later: list[DraftStep]) -> bool:
    """Whether sending these fields only looked something up: the job then chose by it, or just read the answer."""
    if step.record.searches or (edits and edits[-1].record.searches):
        return True
    if len(edits) != 1:
        return False
    if not later:
        return bool(step.example.data)
    chosen = later[0].target
    row = later[0].record.page.row_of(chosen) if chosen else []
    return any(folded(edits[0].text) in folded(name) for each in row for name in each.names)
