"""One job's records, turned into steps."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from devices.routines import layout, pages
from devices.routines.finding import Finder
from devices.routines.learning.logins import Login
from devices.routines.learning.prompt import Prompt
from devices.routines.learning.results import Source
from devices.routines.learning.screens import Expectations
from devices.routines.learning.targets import Describer, Untraced
from devices.routines.learning.texts import text_of
from devices.routines.patterns import inputs_in
from devices.routines.records import Item, RecordedScreen, RecordedStep, Snapshot
from devices.routines.steps import Expected, Pages, Shown, Step, Target

LONGEST_WAIT_S = 600
ON_ANY_SCREEN = ("open_app", "open_link")
BY_POSITION = "It goes by a position on the screen."
HELPED = "A person worked the phone, or said how to go on, just before it."


@dataclass
class Approach:
    """The scrolls, waits and turns of the page that led up to a step. A replay makes its own."""

    arrival: Snapshot | None = None
    wait_s: float = 0
    helped: bool = False
    passed: list[Snapshot] = field(default_factory=list)
    forth: str | None = None  # the label that turned the pages


@dataclass
class Lesson:
    prompt: Prompt
    recorded: list[RecordedStep]
    final: RecordedScreen
    sources: list[Source]
    by_hand: bool
    unused: list[str] = field(default_factory=list)  # inputs that no step is found to use
    logins: dict[int, Login] = field(default_factory=dict)  # by the place of the step that follows each
    steps: list[Step] = field(default_factory=list)
    approach: Approach = field(default_factory=Approach)

    def __post_init__(self) -> None:
        self.expectations = Expectations(self.prompt)
        self._screens = [each.screen for each in (*self.recorded, self.final)]
        for name in self.unused:
            self.expectations.use(name, wherever_it_shows=True)
        turns = self._turns_of_the_page()
        for place, recorded in enumerate(self.recorded):
            self._arrive(place, recorded)
            if place in turns:
                self.approach.forth = turns[place]
            elif recorded.action == "wait":
                self.approach.wait_s += float(str(recorded.arguments.get("seconds", 2)))
            elif not _only_scrolls(recorded):
                self._add(place, recorded)
        self._arrive(len(self.recorded), self.final)

    @property
    def wait_s(self) -> float:
        return min(self.approach.wait_s, LONGEST_WAIT_S)

    def _arrive(self, place: int, recorded: RecordedScreen) -> None:
        was_waited_for = place > 0 and self.recorded[place - 1].action == "wait"
        if self.approach.arrival is None or was_waited_for:
            self.approach.arrival = recorded.screen
        self.approach.helped |= recorded.helped
        self.approach.passed.append(recorded.screen)
        for source in (each for each in self.sources if each.place == place):
            how = self._finding(source.target, source.item, recorded.screen, is_read=True)
            how |= {"action": "read", "target": source.target, "reading": source.reading, "source": place}
            self._append(Step.model_validate(how))
            self.approach = Approach(recorded.screen, helped=self.approach.helped, passed=self.approach.passed)

    def _add(self, place: int, recorded: RecordedStep) -> None:
        screen, item = recorded.screen, recorded.screen.item(recorded.target)
        how: dict[str, object] = {
            "action": "swipe" if recorded.action == "scroll" else recorded.action,
            "manner": [each for each in ("append", "keys", "restart") if recorded.arguments.get(each)],
            "secret": recorded.secret,
            "app_name": recorded.app_name,
            "effect": recorded.arguments.get("effect", "none"),
            "sensitive": recorded.sensitive,
            "source": place,
        }
        describer = self._describer(place, item) if item and recorded.action not in ("press", *ON_ANY_SCREEN) else None
        login = self.logins.get(place)
        target = everywhere = None
        if describer and login and login.origin and not recorded.sensitive:
            with suppress(Untraced):
                everywhere = replace(describer, also_on=login.origin).target()
        try:
            if _goes_by_position(recorded, item):
                raise Untraced(BY_POSITION)
            target = everywhere or (describer.target() if describer else None)
            how["text"] = text_of(recorded, self.prompt, self._screens[: place + 1], self.by_hand)
            if self.approach.helped and not recorded.secret:
                raise Untraced(HELPED)
        except Untraced as why:
            how["untraced"], target = str(why), target or (describer.roughly() if describer else None)
        if recorded.action not in ON_ANY_SCREEN and recorded.arguments.get("key") not in ("home", "notifications"):
            how |= self._finding(target, item, screen)
        how["optional"] = self._only_dismisses(place, recorded, item)
        step = Step.model_validate(how | {"target": target})
        if login and step.screen.app:
            step = step.model_copy(update={"screen": login.after(step.screen, screen, everywhere is not None)})
        self._append(step)
        self.expectations.after(self.steps[-1], screen, item)
        self.approach = Approach()

    def _describer(self, place: int, item: Item) -> Describer:
        recorded, after = self.recorded[place], self._screens[place + 1]
        following = next((each for each in self.recorded[place + 1 :] if not _only_scrolls(each)), None)
        describer = Describer(
            item,
            recorded.screen,
            self.prompt,
            may_hide_judgement=bool(self.unused) or recorded.guided,
            scrolled_past=self.approach.passed[:-1],
            follows_typing=any(step.action == "type" and step.inputs for step in self.steps[-2:]),
            follows_a_search=bool(layout.list_around(item, recorded.screen)) and self._shows_what_was_searched_for(),
            shows_its_value=following is not None and _opens_its_options(item, recorded.screen, following, after),
            closes_its_list=not any(each.role == item.role for each in after.items),
        )
        if describer.shows_its_value:
            self.expectations.varies([item])
        return describer

    def _shows_what_was_searched_for(self) -> bool:
        typed = {name for step in self.steps[-2:] if step.action == "type" for name in step.inputs}
        shown = (each.text for screen in self.approach.passed for each in self.expectations.inputs_on(screen))
        return not typed.isdisjoint(inputs_in(filter(self.prompt.is_just_inputs, shown)))

    def _append(self, step: Step) -> None:
        self.steps.append(step.model_copy(update={"wait_s": self.wait_s}))

    def _finding(
        self, target: Target | None, item: Item | None, screen: Snapshot, is_read: bool = False
    ) -> dict[str, object]:
        """The screen that the step starts looking from, and the pages that it looks through."""
        arrival, forth = self.approach.arrival or screen, self.approach.forth
        by_input = target is not None and target.by_input
        until = self._sought(screen, arrival if forth else None)
        if forth is None and (by_input or until) and not screen.scrolls:
            forth = pages.unmistakable(screen)
        if item and by_input and not is_read and inputs_in(target.texts if target else []):
            self.expectations.varies(each for each in screen.items if each.role == item.role)
        expected = self.expectations.of(arrival, by_input=by_input or is_read)
        shows = tuple(shown for shown in expected.shows if not (forth and shown in until))
        expected = Expected.model_validate({**dict(expected), "shows": shows})
        if arrival is not screen:
            self.expectations.passed(arrival)
        if not forth or target is None:
            return {"screen": expected}
        return {"screen": expected, "pages": Pages(forth=forth, back=pages.way_back(forth) or "", until=until)}

    def _sought(self, screen: Snapshot, first_page: Snapshot | None) -> tuple[Shown, ...]:
        """The inputs that the turning of pages brought into view, or that were in view with no step to bring them."""
        there = [shown for shown in self.expectations.inputs_on(screen) if self.prompt.is_just_inputs(shown.text)]
        if first_page is None:
            used = {name for step in self.steps for name in step.inputs}
            return tuple(shown for shown in there if {*inputs_in([shown.text])} <= {*self.unused} - used)[:1]
        before = {*self.expectations.inputs_on(first_page)}
        return tuple(shown for shown in there if shown not in before)[:1]

    def _turns_of_the_page(self) -> dict[int, str]:
        """Each run of taps on Next and Previous, within one screen, that ended with an input newly in view."""
        turns: dict[int, str] = {}
        for first, recorded in enumerate(self.recorded):
            forth = _label_tapped(recorded)
            if first in turns or recorded.sensitive or not (back := pages.way_back(forth)):
                continue
            end = first
            while end < len(self.recorded) and _label_tapped(self.recorded[end]).lower() in (forth.lower(), back):
                end += 1
            start, reached = recorded.screen, self._screens[end]
            has_a_step = end < len(self.recorded) or any(source.place == end for source in self.sources)
            is_same_screen = Finder(reached, self.prompt.matcher).is_at(self.expectations.of(start))
            went_back = any(_label_tapped(each) != forth for each in self.recorded[first:end])
            is_a_form = any(item.role in ("field", "switch") for item in start.items) and not pages.unmistakable(start)
            if has_a_step and is_same_screen and not is_a_form and (went_back or self._sought(reached, start)):
                turns |= dict.fromkeys(range(first, end), forth)
        return turns

    def _only_dismisses(self, place: int, recorded: RecordedStep, item: Item | None) -> bool:
        """Whether it closed something that stood in the way of a later step."""
        if not (item and recorded.dismisses) or recorded.sensitive or any(map(self.prompt.names, item.texts)):
            return False
        is_gone = not any(each.texts == item.texts and each.id == item.id for each in self._screens[place + 1].items)
        return is_gone and place + 1 < len(self.recorded)


def _label_tapped(step: RecordedStep) -> str:
    item = step.screen.item(step.target)
    return item.texts[0] if step.action == "tap" and item and len(item.texts) == 1 else ""


def _opens_its_options(item: Item, screen: Snapshot, following: RecordedStep, opened: Snapshot) -> bool:
    """Whether it is a drop-down, whose label is just the option that happened to be chosen."""
    picked = following.screen.item(following.target)
    if item.role != "button" or len(item.names) != 1 or picked is None or following.action != "tap":
        return False
    were = {each.names for each in screen.items if each.names != item.names}
    options = [each.names for each in opened.items if (each.role, each.push) == (picked.role, picked.push)]
    is_new = picked.names not in were and len(layout.peers_of(picked, following.screen)) > 1
    stays = sum(each.names == item.names and each.box == item.box for each in opened.items if each.role == picked.role)
    return is_new and options.count(item.names) > stays


def _only_scrolls(step: RecordedStep) -> bool:
    if step.sensitive or step.action not in ("scroll", "swipe"):
        return False
    if step.action == "scroll":
        return step.arguments["direction"] in ("up", "down")
    x, y, to_x, to_y = (int(str(step.arguments[key])) for key in ("x", "y", "to_x", "to_y"))
    return step.screen.scrolls and abs(to_y - y) > 3 * abs(to_x - x)


def _goes_by_position(step: RecordedStep, item: Item | None) -> bool:
    if step.action in ("swipe", "drag", "scroll"):
        return True
    if step.action not in ("tap", "long_press"):
        return False
    is_a_plain_control = item is not None and item.role in ("button", "switch", "field") and not item.container
    return item is None or ("x" in step.arguments and not (is_a_plain_control and item.texts))
