"""Filling in a form for a program. Each verb reads back what it did, and may be done twice without harm."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from babel import Locale

from devices.agent.actions import Tap, Type
from devices.agent.guard import Guard
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.routine.calendars import Calendar
from devices.agent.routine.eyes import Work
from devices.agent.routine.finding import Finder
from devices.agent.screen import Element
from devices.routines import dates, figures
from devices.routines.calls import Call, Locator
from devices.routines.errors import Unsure
from devices.routines.page import NoMatch, Page, SeveralMatch, Use, names_of
from devices.routines.texts import as_whole_words, folded

MONTHS_AWAY = 120  # that a date picker is turned


class FormFiller:
    def __init__(self, finder: Finder, guard: Guard, locale: Locale | None) -> None:
        self._finder, self._eyes, self._guard, self._locale = finder, finder.eyes, guard, locale

    def type(self, call: Call) -> Work[None]:
        field, shown = yield from self._finder.reach(call.target, "type")
        if call.value_type == "date" and (field.read_only or field.role != "field"):
            return (yield from self._pick_day(call))
        if field.role != "field" or field.read_only:
            raise Unsure(f"Nothing can be typed into {call.target.words}.")
        if call.value and self._guard.purpose(shown, self._eyes.sight.screen) in (*SECRET_KINDS, "captcha"):
            raise Unsure(f"{call.target.words} takes a secret, which only a person or a stored login gives.")
        spellings = self._spellings(call, field)
        if shown.focused and field.value and _holds(field.value, spellings[0], call):  # typed before a pause
            return
        for text in spellings:
            for by_keys in (False, True):
                if by_keys and field.value:
                    yield Type(element=shown.index, text="")
                    shown = self._eyes.sight.on_screen(self._again(field, call.target, "type") or field) or shown
                yield Type(element=shown.index, text=text, keys=by_keys)
                if text.endswith("\n"):  # the app may have taken it
                    return
                held = self._again(field, call.target, "type")
                if held is None or _holds(self._eyes.sight.unscrubbed(held).value, text, call):
                    return
                was_ignored = held.value in ("", field.value)  # some fields take only key presses
                field, shown = held, self._eyes.sight.on_screen(held) or shown
                if not (was_ignored and text and text.isprintable()):
                    break
        raise Unsure(f"The field holds “{field.value[:200]}”, and not “{call.value[:200]}”.")

    def choose(self, call: Call) -> Work[bool]:
        """Returns False if the call allows for that, and the list does not have the option."""
        if call.value_type == "date":
            yield from self.type(call)
            return True
        finder, option = self._finder, Locator(text=call.value)
        yield from self._eyes.ready()
        was_there: set[object] = set()
        box = None
        if not self._is_open_for(call, option):
            box, shown = yield from finder.reach(call.target, "choose")
            is_typed_into = box.role == "field" and not box.read_only
            if not is_typed_into and folded(box.value) == folded(call.value):
                return True
            before = finder.page
            was_there = {each.path for each in before.all(option)}
            yield Type(element=shown.index, text=call.value) if is_typed_into else Tap(element=shown.index)
            yield from self._eyes.ready(to_read=True)
            search = self._eyes.sight.screen.focused
            if (
                not is_typed_into
                and search
                and search.role == "field"
                and not (search.read_only or finder.page.all(option))
            ):
                yield Type(element=search.index, text=call.value)
            if call.optional and (yield from self._lacks(call.value, before)):
                return False

        def offered(page: Page) -> Element:
            found = [each for each in page.all(option) if each.role != "field" and not each.covered]
            new = [each for each in found if each.path not in was_there] or [e for e in found if e.is_pop_up]
            found = [each for each in new if each.is_pop_up] or new
            if len(found) != 1:
                raise SeveralMatch(option, found) if found else NoMatch(option)
            return found[0]

        _, shown = yield from finder.reach(option, "tap", offered)
        yield Tap(element=shown.index)
        yield from self._eyes.ready()
        chosen = self._again(box, call.target, "choose")
        words = as_whole_words(folded(call.value))
        if chosen and chosen.is_drop_down and chosen.value:
            shows_it = bool(words.search(folded(chosen.value)))
        else:  # a chip or a label may show it in place of the field
            shows_it = any(words.search(folded(f"{each.label} {each.value}")) for each in finder.page.elements)
        if not shows_it:
            raise Unsure(f"{call.target.words} does not show “{call.value}” after it was chosen.")
        return True

    def _lacks(self, option: str, before: Page) -> Work[bool]:
        """Whether the list has opened, and nothing in it has those words, in any case or among others."""
        page, words = self._finder.page, as_whole_words(folded(option).casefold())
        if not page.all(Locator(text=option)):
            yield from self._finder.every(Locator(text=option), any_will_do=True)
            page = self._finder.page
        new = [each for each in page.elements if each.is_pop_up or not before.texts.issuperset(each.names)]
        offers = (folded(name).casefold() for each in new if each.is_control or each.is_part for name in each.names)
        has_opened = bool(new) or any(each.focused and each.value == option for each in page.elements)
        return has_opened and not (
            self._eyes.may_be_stale or page.all(Locator(text=option)) or any(map(words.search, offers))
        )

    def set(self, call: Call) -> Work[None]:
        switch, shown = yield from self._finder.reach(call.target, "set", lambda page: switch_for(call.target, page))
        if (switch.checked or switch.selected) == call.on:
            return
        yield Tap(element=shown.index)
        yield from self._eyes.ready()
        try:
            now = switch_for(call.target, self._finder.page)
        except NoMatch:  # choosing it has closed its dialog
            return
        if (now.checked or now.selected) != call.on:
            raise Unsure(f"{call.target.words} is still {'off' if call.on else 'on'}.")

    def _is_open_for(self, call: Call, option: Locator) -> bool:
        """Whether a question came between opening the list and choosing from it."""
        with suppress(Unsure):
            offers_it = any(each.is_pop_up and each.is_control for each in self._finder.page.all(option))
            return offers_it and all(each.covered for each in self._finder.page.all(call.target))
        return False

    def _again(self, element: Element | None, locator: Locator, use: Use) -> Element | None:
        """The same control after a change, which may have taken its hint away. None if the screen has moved on."""
        page = self._finder.page
        alike = [e for e in page.elements if element and (e.role, e.ids) == (element.role, element.ids)]
        with suppress(Unsure):
            if (found := page.one(locator, use)).is_control:
                return found
        in_its_place = (each for each in alike if element and each.path == element.path)
        return next(in_its_place, None) or next((each for each in alike if each.focused), None)

    def _spellings(self, call: Call, field: Element) -> list[str]:
        """The value as the field wants it, and then as a field that rewrites it may."""
        if call.value_type == "date":
            day = date.fromisoformat(call.value[:10])
            return [{"date": f"{day}", "datetime": f"{day}T00:00"}.get(field.takes) or self._written(day, call, field)]
        if call.value_type == "str":
            return [call.value]
        value, texts = Decimal(call.value), self._finder.page.texts
        mark = call.decimal or figures.mark_used_in([field.value, *field.names]) or figures.mark_used_in(texts)
        mark = (
            "."
            if field.takes == "number" and field.in_web_page
            else mark or figures.mark_of(self._locale or Locale("en"))
        )
        with_cents = [value.quantize(Decimal("0.01"))] if value == round(value, 2) else []
        spellings = [figures.written(each, mark) for each in (value, *with_cents)]
        # A field may drop the mark that it does not use. With two decimals, the other is no thousands mark.
        spellings += [figures.written(each, "," if mark == "." else ".") for each in with_cents if not call.decimal]
        return list(dict.fromkeys(spellings))

    def _written(self, day: date, call: Call, field: Element) -> str:
        own = map(dates.pattern_shown_by, (*names_of(field), field.value))
        others = {dates.pattern_shown_by(text) for text in self._finder.page.texts} - {None}
        pattern = call.format or next(filter(None, own), None) or (others.pop() if len(others) == 1 else None)
        if not (pattern := pattern or (dates.pattern_of(self._locale) if self._locale else None)):
            raise Unsure(f"Neither the screen nor the phone tells how {call.target.words} wants a date written.")
        return dates.written(day, pattern, self._locale)

    # Date pickers

    def _pick_day(self, call: Call) -> Work[None]:
        finder, day = self._finder, date.fromisoformat(call.value[:10])
        box, shown = yield from finder.reach(call.target, "choose")
        yield Tap(element=shown.index)
        for _ in range(MONTHS_AWAY):
            yield from self._eyes.ready()
            calendar = Calendar(self._eyes.sight.screen.content, self._locale)
            if cell := calendar.cell_of(day):
                break
            yield Tap(element=calendar.turner_towards(day).index)
        else:
            raise Unsure(f"The date picker is more than {MONTHS_AWAY} months from {day}.")
        yield Tap(element=cell.index)
        yield from self._eyes.ready()
        screen = self._eyes.sight.screen
        buttons = (each for each in screen.content if each.role == "button" and each.is_pop_up and not each.covered)
        agrees = [each for each in buttons if each.id == "button1" or each.label.casefold() == "ok"]
        if len(agrees) == 1 and Calendar(screen.content, self._locale).cell_of(day):
            yield Tap(element=agrees[0].index)
            yield from self._eyes.ready()
        now = self._again(box, call.target, "choose")
        if not (now and any(_holds(text, call.value, call) for text in (now.value, *now.names))):
            raise Unsure(f"{call.target.words} does not show {day} after it was picked.")


def switch_for(locator: Locator, page: Page) -> Element:
    """The switch that a locator names, or the only one in the row that it names."""
    element = page.one(locator, "set")
    switches = [each for each in page.row_of(element) if each.role == "switch"]
    return switches[0] if element.role != "switch" and len(switches) == 1 else element


def _holds(held: str, typed: str, call: Call) -> bool:
    """Whether a field's contents are what was typed, though a mask may have dressed them."""
    if folded(held) == folded(typed):
        return True
    if call.value_type == "date":
        order = dates.order_in(call.format) if call.format else None
        readings = dates.readings_of(held, short_years=True)
        is_reordered = order is not None and order in readings and readings[order].isoformat() != call.value[:10]
        return not is_reordered and call.value[:10] in (day.isoformat() for day in readings.values())
    meant = {Decimal(call.value)} if call.value_type == "Decimal" else _values(typed)
    if meant and (shown := _values(held)):
        return shown == meant or (call.value_type == "Decimal" and _is_written_alike(held, typed, meant))
    return (
        bool(typed.strip()) and _characters(held) == _characters(typed) and not (meant and re.search(r"\d[.,]\d", held))
    )


def _values(text: str) -> set[Decimal]:
    return {figure.value for figure in figures.readings_of(text).values()}


def _is_written_alike(held: str, typed: str, meant: set[Decimal]) -> bool:
    """Whether 1,250 is the sum, by the decimal mark with which the sum was typed."""
    mark: figures.Mark = "," if "," in typed else "."
    figure = figures.readings_of(held).get(mark)
    return figure is not None and figure.value in meant


def _characters(text: str) -> str:
    return "".join(filter(str.isalnum, folded(text))).casefold()
