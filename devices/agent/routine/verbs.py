"""What each call of the library does on the phone."""

from collections import deque
from contextlib import suppress
from typing import cast
from urllib.parse import urlencode, urlsplit

from babel import Locale
from pydantic import JsonValue, ValidationError

from devices.agent.actions import Action, LongPress, OpenApp, OpenLink, Press, Tap
from devices.agent.actions.base import Effect
from devices.agent.actions.commit import CommitByEnter, CommitByTap
from devices.agent.drivers.base import Key
from devices.agent.guard import Guard
from devices.agent.routine.eyes import WAIT_S, Eyes, Last, Work, is_placeholder
from devices.agent.routine.facts import Fact, Facts
from devices.agent.routine.finding import Finder, SignedOut
from devices.agent.routine.forms import FormFiller, switch_for
from devices.agent.routine.journal import Journal, Reply
from devices.agent.routine.signing_in import Secrets
from devices.agent.screen import Element
from devices.agent.screen.long_texts import CUT
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.vault import Keyring
from devices.protocol import CommitFacts, explain
from devices.routines import figures
from devices.routines.calls import ONLY_LOOK, Call, Locator
from devices.routines.errors import ProgramError, Unsure
from devices.routines.page import NoMatch, Page, text_of
from devices.routines.reading import value_read

NOT_CONFIRMED = "Nothing on the screen has changed since."
STALE = "Nothing on the screen has answered what was typed, so it may still show an earlier row."


class StartOver(Exception):
    """The run has lost its place, and has done nothing that lasts."""


class Verbs:
    def __init__(self, eyes: Eyes, guard: Guard, keyring: Keyring, journal: Journal, locale: Locale | None) -> None:
        self._eyes, self._guard, self._keyring, self._journal, self._locale = eyes, guard, keyring, journal, locale
        self._landmarks: deque[Locator] = deque(maxlen=3)  # what the program has lately seen for itself
        self._has_missed = False  # since its last action, it was told that something is not there
        self._link: Call | None = None  # that it has opened, if it has only looked since
        self.unconfirmed: Call | None = None  # the commit, while nothing since has shown that it worked

    def note(self, call: Call, reply: Reply) -> None:
        """Follow the program's course, whether a call was carried out just now or before a question."""
        if "handler" in reply or call.in_handler:
            return
        is_missing = call.name in ("exists", "all") and not reply.get("value")
        self._has_missed = is_missing or (self._has_missed and call.name in ONLY_LOOK)
        if is_missing:
            self._landmarks += [anchor for _, anchor in call.target.relations]
        elif call.name in (*ONLY_LOOK, "type") and call.locator and not call.gone:
            self._landmarks.append(call.target)
        if call.name not in ONLY_LOOK:
            self._link = call if call.name == "open_link" else None
        if not is_missing:
            self.unconfirmed = call if call.name == "commit" else None

    def work(self, call: Call) -> Work[JsonValue]:
        """Carry a call out, and return its value. Raises `Unsure` where a model or a person must take it."""
        finder = self._finder()
        secrets = Secrets(self._eyes, self._guard, self._keyring, self._journal, self._reach)
        yield from secrets.answer_captcha()
        try:
            return (yield from self._work(call, finder, secrets))
        except SignedOut:
            self._journal.is_signing_in = True
        yield from secrets.sign_in()
        self._journal.is_signing_in = False
        if self._journal.may_start_over:
            raise StartOver
        raise Unsure("The app asked for its login again, and the routine has lost its place.")

    def finish(self) -> Work[JsonValue]:
        """A program that ends on a commit is done only once the app has answered it."""
        if self.unconfirmed:
            yield from self._eyes.ready()
            if self._eyes.asked and not self._eyes.asked.is_answered:
                raise Unsure(NOT_CONFIRMED)
        return None

    def _finder(self) -> Finder:
        # A dialog may be the app's refusal of the commit, or the reason why something was missing.
        return Finder(self._eyes, self._guard, may_dismiss=not (self.unconfirmed or self._missed_behind_a_dialog))

    @property
    def _missed_behind_a_dialog(self) -> bool:
        return self._has_missed and all(each.is_pop_up for each in self._eyes.sight.live)

    def _work(self, call: Call, finder: Finder, secrets: Secrets) -> Work[JsonValue]:
        form = FormFiller(finder, self._guard, self._locale)
        match call.name:
            case "exists" | "all":
                return (yield from self._look(call, finder))
            case "text" | "number" | "date":
                text = yield from self._read(call.target, finder)
                return value_read(call, text, finder.page, self.locale_of(finder.page))
            case "is_on":
                switch = yield from finder.one(call.target, "set", lambda page: switch_for(call.target, page))
                return switch.checked or switch.selected
            case "expect":
                yield from self._expect(call, finder)
            case "expect_app":
                yield from self._expect_app(call)
            case "tap":
                _, shown = yield from finder.reach(call.target, "tap")
                yield Last(LongPress(element=shown.index) if call.hold else Tap(element=shown.index))
            case "commit":
                yield from self._commit(call, finder)
            case "type":
                yield from form.type(call)
            case "choose":
                return None if (yield from form.choose(call)) else False
            case "set":
                yield from form.set(call)
            case "type_secret":
                _, shown = yield from finder.reach(call.target, "type")
                yield from secrets.fill(shown)
            case "login":
                yield from self._login(call, secrets)
            case "skip":
                yield from self._check_skip(call, finder)
            case "open_app" | "open_link" | "press":
                if call.name == "press" or self.unconfirmed:
                    yield from self._eyes.ready()
                yield Last(_plain_action(call))
            case "decide":
                raise Unsure("The routine leaves this part to a model or a person.")
        return None

    def _login(self, call: Call, secrets: Secrets) -> Work[None]:
        """Many apps turn a link aside to their login, and then forget it, or its query."""
        yield from self._eyes.ready()
        if call.by_link:
            yield from secrets.follow_the_link()
        link = _plain_action(self._link) if self._link else None
        was_turned_aside = secrets.form() and not self._is_at(link)
        yield from secrets.sign_in()
        if link and was_turned_aside and not self._is_at(link):
            yield Last(link)

    def _is_at(self, link: Action | None) -> bool:
        """Also where the browser does not tell. Its bar may leave out the scheme."""
        bars = [each.value for each in self._eyes.sight.view.screen.content if each.is_address_bar]
        return not (isinstance(link, OpenLink) and bars) or link.url.rstrip("/").endswith(bars[0].rstrip("/"))

    def _reach(self, element: Element) -> Work[Element]:
        def same(page: Page) -> Element:
            found = [each for each in page.elements if each.identity == element.identity]
            found = [each for each in found if each.path == element.path] or found
            if not found:
                raise Unsure("The login form changed while it was being filled in.")
            return found[0]

        return (yield from self._finder().reach(Locator(text=element.label or None), "type", same))[1]

    def locale_of(self, page: Page) -> Locale | None:
        """An app writes figures as its phone does, and a web page as it likes."""
        return None if any(each.in_web_page for each in page.elements) else self._locale

    # Looking

    def _look(self, call: Call, finder: Finder) -> Work[JsonValue]:
        found = yield from finder.every(call.target, any_will_do=call.name == "exists")
        is_this_rows = bool(found) and call.name == "exists" and not finder.is_fixed(call.target)
        if self._eyes.may_be_stale and not is_this_rows:
            raise Unsure(STALE)
        if not found:
            finder.refuse_near_miss(call.target)
        return bool(found) if call.name == "exists" else list(finder.page.pins(found))

    def _read(self, locator: Locator, finder: Finder) -> Work[str]:
        """Wait for a text that is neither a stand-in nor left over from before the last action."""
        eyes, loading, answering = self._eyes, self._eyes.clock(), self._eyes.since_the_action()
        while True:
            element = yield from finder.one(locator, "read")
            text = text_of(element, locator)
            if is_placeholder(text):
                if loading.has_run(WAIT_S):
                    raise Unsure(f"{locator.words} still says “{text}”.")
            elif element.role == "field" or eyes.tells_loading or text != self._text_before(locator):
                break
            elif answering.has_run(WAIT_S):
                if eyes.may_be_stale:
                    raise Unsure(STALE)
                break
            yield None
        if eyes.sight.hides_a_secret(element) or text.endswith(CUT):
            raise Unsure(f"Some of {locator.words} cannot be read: it is too long, or the same as a stored secret.")
        return text

    def _text_before(self, locator: Locator) -> str | None:
        with suppress(Unsure):
            if asked := self._eyes.asked:
                return text_of(asked.on.page.one(locator, "read"), locator)
        return None

    def _expect(self, call: Call, finder: Finder) -> Work[None]:
        clock = self._eyes.clock()
        while call.seconds > WAIT_S and not clock.has_run(call.seconds - WAIT_S):
            with suppress(Unsure):
                return (yield from self._expect_in_the_usual_time(call, finder))
            yield None
        yield from self._expect_in_the_usual_time(call, finder)

    def _expect_in_the_usual_time(self, call: Call, finder: Finder) -> Work[None]:
        eyes = self._eyes
        if call.gone:
            clock = eyes.clock()
            while (yield from finder.every(call.target, any_will_do=True, was_drawn=True)):
                if clock.has_run(WAIT_S):
                    raise Unsure(f"The screen still shows {call.target.words}.")
                yield None
        else:
            yield from finder.until_it_shows(call.target)
        is_answered = not eyes.asked or eyes.asked.is_answered or finder.brought_by_the_commit(call.target)
        if self.unconfirmed and not is_answered:  # what shows was there before the commit
            raise Unsure(NOT_CONFIRMED)

    def _expect_app(self, call: Call) -> Work[None]:
        yield from self._eyes.ready()
        clock = self._eyes.clock()
        while True:
            screen = self._eyes.sight.screen
            owner = owner_of(screen)
            try:
                return call.check_app(screen.app, owner.site if owner else "")
            except Unsure:
                if clock.has_run(WAIT_S):
                    raise
            yield None

    def _check_skip(self, call: Call, finder: Finder) -> Work[None]:
        if self._journal.commits:
            raise ProgramError(call.line, "a row cannot be skipped after a commit")
        yield from self._eyes.ready()
        if self._has_missed and not any(self._shows(landmark, finder) for landmark in self._landmarks):
            raise Unsure(
                "Something was not found, but nothing shows that this is the right screen to look on. "
                "Before `skip`, a routine must `expect` something that is there with or without results."
            )

    def _shows(self, locator: Locator, finder: Finder) -> bool:
        with suppress(Unsure):
            return any(not finder.is_shut_off(each) for each in finder.page.all(locator))
        return False

    # Committing

    def _commit(self, call: Call, finder: Finder) -> Work[None]:
        if call.in_handler:
            raise ProgramError(call.line, "what deals with a pop-up cannot commit")
        for locator in call.facts.values():
            yield from finder.one(locator, "anchor")
        element, shown = yield from finder.reach(call.target, "tap")
        if element.role == "field" and not shown.focused:
            yield Tap(element=shown.index)
        clock = self._eyes.clock()
        while (read := self._facts(call, finder.page)) is None:
            if clock.has_run(WAIT_S):
                raise Unsure("What the commit is about has not loaded.")
            yield None
            element, shown = yield from finder.reach(call.target, "tap")
        effect = cast(Effect, "none" if call.value == "save" else call.value)
        seen = Facts(read, element, self._eyes.sight, self._guard)
        texts = {name: fact.text for name, fact in read.items()}
        try:
            facts = CommitFacts(
                kind=call.value,
                line=call.line,
                is_helped=self._journal.is_helped,
                doubt=seen.doubt,
                place=seen.place,
                **texts,
            )
            action = (
                CommitByEnter(key="enter", effect=effect, facts=facts, marks=seen.boxes)
                if element.role == "field"
                else CommitByTap(element=shown.index, effect=effect, facts=facts, marks=seen.boxes)
            )
        except ValidationError as error:
            raise ProgramError(call.line, explain(error)) from None
        yield Last(action)

    def _facts(self, call: Call, page: Page) -> dict[str, Fact] | None:
        """Read them from the very reading on which the control is touched. None while one is still to come."""
        try:
            elements = {name: page.one(locator, "read") for name, locator in call.facts.items()}
        except NoMatch:
            return None
        texts = {name: text_of(element, call.facts[name]) for name, element in elements.items()}
        if any(map(is_placeholder, texts.values())):
            return None
        if "amount" in texts and not figures.readings_of(texts["amount"]):
            raise Unsure(f"The amount, “{texts['amount'][:100]}”, is not just a number.")
        return {name: Fact(element, texts[name]) for name, element in elements.items()}


def _plain_action(call: Call) -> OpenApp | OpenLink | Press:
    try:
        if call.name == "open_app":
            return OpenApp(app=call.value, restart=call.restart)
        if call.name == "press":
            return Press(key=cast(Key, call.value))
        parts = urlsplit(call.value)
        query = "&".join(filter(None, [parts.query, urlencode(call.query)]))
        return OpenLink(url=(parts._replace(query=query).geturl() if call.query else call.value).replace(" ", "%20"))
    except ValidationError as error:
        raise ProgramError(call.line, explain(error)) from None
    except ValueError:
        raise ProgramError(call.line, "that is not a link") from None
