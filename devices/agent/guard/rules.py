"""Which moves need a person."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from devices.agent.actions import Move, risks
from devices.agent.actions.base import Effect
from devices.agent.actions.commit import Commit
from devices.agent.guard.forms import Purpose
from devices.agent.guard.guesses import guess
from devices.agent.guard.layout import Layout
from devices.agent.guard.links import is_link, link_kind
from devices.agent.guard.meaning import Meaning, Readings, strictest
from devices.agent.guard.plain_text import id_words
from devices.agent.guard.topics import SECRET_KINDS, SecretKind
from devices.agent.guard.understanding import has_unread_text, is_unread, leans_on_the_screen
from devices.agent.guard.vocabulary import Vocabulary
from devices.agent.guard.written import Written
from devices.agent.screen import Element, Point, Screen
from devices.kinds import MONEY, DeedKind
from devices.protocol import ControlType

# `submit` is Enter in a form of unknown purpose; `blind` is a touch on something that has no name.
Kind = DeedKind | SecretKind | Effect | Literal["submit", "blind", "captcha", "keypad"]


_OPENING_ICON = re.compile("(?<![a-z])(expand|collapse|menu|overflow|setting|profile|avatar|info|help)", re.IGNORECASE)
_CARD_NUMBER = re.compile(r"(?<!\d)[2-6](?:[ .-]?\d){12,18}(?!\d)")


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    only_declared: bool = False  # it rests on the planner's word alone
    unreadable: bool = False  # it is `blind` because the screen's language is unknown, or its text too long
    by_rule: bool = False  # an operator has said always to ask before this control

    @property
    def control_type(self) -> ControlType:
        if self.kind == "captcha":
            return "captcha"
        if self.kind == "keypad":
            return "need_login"
        return "need_login_details" if self.kind in SECRET_KINDS else "needs_confirmation"


class Guard:
    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self.words = vocabulary or Vocabulary.configured()
        self._last = Readings(Screen(), self.words)

    def read(self, screen: Screen) -> Meaning:
        """What the screen means in the phone's language, or in the likeliest if that is not known."""
        return self._readings(screen).likeliest

    def purpose(self, field: Element, screen: Screen) -> Purpose | None:
        """What a field is for. It is for a secret if it says so in any language that the phone may have."""
        purposes = [page.purpose(field) for page in self._readings(screen).possible]
        return next((purpose for purpose in purposes if purpose in SECRET_KINDS), purposes[0])

    def _readings(self, screen: Screen) -> Readings:
        """A step reads one screen several times."""
        readings = self._last
        if readings.screen is not screen:
            readings = self._last = Readings(screen, self.words)
        return readings

    def judge(self, move: Move, screen: Screen, written: Written = ()) -> Verdict | None:
        """None lets the move through. `written` has the marks of what the job has typed."""
        pages = [page.without_the_records_title(written) for page in self._readings(screen).possible]
        found, declared = _gravest(_by_the_screen(page, move.risk) for page in pages), move.action.effect
        if _is_beyond_reading(pages[0], move.risk, found):
            return Verdict("blind", unreadable=True)  # it counts as money, so no word of the planner's is graver
        if found is None and not isinstance(move.action, Commit):  # its author has said what it is
            found = _gravest(_by_its_place(page, move.risk, written) for page in pages)
        # The planner's own word can add a stop or make one graver, and never lifts one.
        if declared != "none" and _is_graver(declared, found):
            return Verdict(declared, only_declared=True)
        return Verdict(found) if found else None


def _gravest(kinds: Iterable[Kind | None]) -> Kind | None:
    return max(filter(None, kinds), key=_gravity, default=None)


def _gravity(kind: Kind) -> int:
    """Orders what two languages make of one move, so that the stop is as hard to lift as either's."""
    if kind in ("send", "post"):
        return 0
    if kind == "blind":
        return 2
    if kind in MONEY:
        return 3
    return 1 if Verdict(kind).control_type == "needs_confirmation" else 4


def _is_graver(declared: Kind, found: Kind | None) -> bool:
    """Only a message or post can be approved in advance, and money needs a person."""
    if found in (None, "other"):
        return True
    if _gravity(found) > _gravity("blind"):  # money, a secret or a CAPTCHA
        return False
    return declared in MONEY or (found in ("send", "post") and declared not in ("send", "post"))


def _by_the_screen(page: Meaning, risk: risks.Risk) -> Kind | None:
    match risk:
        case risks.Harmless():
            return None
        case risks.Touches(point):
            return _tap(page, point)
        case risks.Swipes(start, end, is_scroll):
            return _swipe(page, start, end, is_scroll)
        case risks.Drops(start, end):
            return _drop(page, start, end)
        case risks.Types(field, point, text):
            return _typing(page, text, field, point)
        case risks.SendsKeys(text):
            return _keys(page, text)
        case risks.PressesEnter():
            return _enter(page, page.screen.focused)
        case risks.OpensLink(url):
            return link_kind(page.words, url)
    return "blind"


def _by_its_place(page: Meaning, risk: risks.Risk, written: Written) -> Kind | None:
    pressed = pressed_by(risk, page.screen)
    if (field := entered_by(risk, page.screen)) and page.purpose(field) != "search":
        pressed = [e for e in page.layout.buttons if e.is_push_button and field in page.layout.submitted_by(e)]
    return next(filter(None, (guess(page, button, written) for button in pressed)), None)


def pressed_by(risk: risks.Risk, screen: Screen) -> list[Element]:
    """The controls that a move may press, by whichever route."""
    match risk:
        case risks.Touches(point) | risks.Drops(point, _):
            return _controls_under(point, screen)
        case risks.Swipes(start, end, _) if _is_short(start, end, screen):
            return _controls_under(start, screen)
        case risks.Swipes(start, end, is_scroll):
            layout, is_upright = Layout(screen, screen.content), start[0] == end[0]
            stays_in = [e for e in _controls_under(start, screen) if e.bounds.holds(end)]
            return [e for e in stays_in if not (is_scroll and is_upright and layout.scrolls_under_a_finger(e))]
        case risks.PressesEnter() if screen.focused:
            return [screen.focused]
    return []


def entered_by(risk: risks.Risk, screen: Screen) -> Element | None:
    """The field in which a move presses Enter, by the key, the keyboard's button or a typed line break."""
    match risk:
        case risks.Types(field, _, str(text)) if text.endswith(("\n", "\r")):
            return field
        case risks.PressesEnter():
            focused = screen.focused
        case risks.Touches(point) if any(e.on_keyboard and len(e.label) != 1 for e in screen.under(point)[:1]):
            focused = screen.focused
        case _:
            return None
    return focused if focused and focused.role == "field" else None


def _is_beyond_reading(page: Meaning, risk: risks.Risk, found: Kind | None) -> bool:
    """Whether what the guard could not read may make a move graver than it was found to be."""
    if found and _gravity(found) >= _gravity("blind"):
        return False
    set_off = _set_off_by(risk, page)
    if has_unread_text(page.screen) and (found or any(leans_on_the_screen(page, e) for e in set_off)):
        return True
    return found in (None, "submit") and any(is_unread(page, e) for e in set_off)


def _set_off_by(risk: risks.Risk, page: Meaning) -> list[Element]:
    """Whatever a move may set off. Enter may press any button of its form, and a plain text may take a tap."""
    if field := entered_by(risk, page.screen):
        return [] if page.purpose(field) == "search" else [e for e in page.layout.buttons if not e.covered]
    match risk:
        case risks.Touches(start) | risks.Drops(start, _):
            return [*page.layout.touched(start), *pressed_by(risk, page.screen)]
        case risks.Swipes(start, end, _) if abs(end[0] - start[0]) > abs(end[1] - start[1]):
            return page.layout.touched(start)
    return pressed_by(risk, page.screen)


def _controls_under(point: Point, screen: Screen) -> list[Element]:
    hit = screen.under(point)
    return [e for e in hit if e.is_control] + [parent for e in hit[:1] for parent in _labelled_parent(screen, e)]


def _is_short(start: Point, end: Point, screen: Screen) -> bool:
    """So short a swipe is a tap."""
    return max(abs(end[0] - start[0]), abs(end[1] - start[1])) < min(screen.width, screen.height) / 20


def _tap(page: Meaning, point: Point) -> Kind | None:
    hit = page.screen.under(point)
    if not page.screen.usable:
        return "blind"
    if any(map(page.is_captcha, hit)) or (page.captcha_waits and not _avoids_captcha(page, hit)):
        return "captcha"
    if not hit:
        return None if page.layout.is_beside_a_pop_up(point) else "blind"
    if kind := _key(page, hit[0]):
        return kind
    touched = page.layout.touched(point) + _labelled_parent(page.screen, hit[0])
    elsewhere = [deed for line in page.layout.lines_of(hit[0]) if (deed := page.deed(line)) in MONEY]
    if deed := strictest([*map(page.deed, touched), *elsewhere]):
        return deed
    return "blind" if _is_unknown(page, hit[0]) else None


def _avoids_captcha(page: Meaning, hit: list[Element]) -> bool:
    """A puzzle's tiles have no telling names, so only what is clearly something else may be touched."""
    return bool(hit) and (page.dismisses(hit[0]) or (hit[0].role == "field" and bool(page.purpose(hit[0]))))


def _key(page: Meaning, key: Element) -> Kind | None:
    """Keys of the keyboard or of a PIN pad do what typing or Enter would."""
    field = page.screen.focused
    if key.on_keyboard:
        if page.says("agree", key) or page.says("search", key) or not key.label:
            return _enter(page, field)
        return "keypad" if field and page.purpose(field) in SECRET_KINDS else None
    is_digit = key.role != "field" and re.fullmatch(r"\d(\W+[A-Z]{3,4})?", key.label)
    return "keypad" if is_digit and page.form.asks_for_secret else None


def _labelled_parent(screen: Screen, element: Element) -> list[Element]:
    """An icon with no name does what the button around it says."""
    if element.label or not element.within:
        return []
    parent = screen.elements[element.within[-1]]
    return [parent] if parent.is_control else []


def _is_unknown(page: Meaning, element: Element) -> bool:
    """Whether a nameless control sits where a send or pay button would, or is a canvas."""
    screen, box = page.screen, element.bounds
    if element.label or element.role != "button" or element.is_drop_down or page.says("dismiss", element):
        return False
    if any(e != element and e.is_control and element.index in e.within for e in screen.content):
        return False
    if box.area > screen.width * screen.height / 3:
        return not any(e != element and box.holds(e.bounds.centre) for e in screen.content)
    for draft in page.form.drafts:
        follows_it = draft.bounds.level_with(box) and box.centre[0] > draft.bounds.right
        if follows_it or page.purpose(draft) == "message":
            return not page.says("search", element)
        is_the_way_on = box.top >= draft.bounds.bottom and not any(f.bounds.level_with(box) for f in page.fields)
        if is_the_way_on and not element.in_web_page and page.form.holds_an_amount(draft):
            return True
    is_in_a_sites_bar = element.in_web_page and not element.is_pop_up and box.bottom <= screen.height / 6
    only_opens = bool(_OPENING_ICON.search(id_words(element.id))) and not page.says("agree", element)
    return page.proposal in MONEY and not (is_in_a_sites_bar or only_opens)


def _swipe(page: Meaning, start: Point, end: Point, is_scroll: bool = False, is_held: bool = False) -> Kind | None:
    screen = page.screen
    across, down = abs(end[0] - start[0]), abs(end[1] - start[1])
    if _is_short(start, end, screen):
        return _tap(page, start)
    if not screen.usable:
        return None if is_scroll and not across else "blind"
    hit = screen.under(start)
    scrolls = down > 2 * across and not any(e.on_keyboard for e in hit)
    if page.captcha_waits and not (scrolls and is_scroll):
        return "captcha"
    moves_the_page = is_scroll and scrolls and bool(hit) and page.layout.scrolls_under_a_finger(hit[0])
    if page.slide_to and not (moves_the_page and hit[0].in_web_page and page.slide_to not in MONEY):
        return page.escalated(page.slide_to)
    if hit and hit[0].role == "slider":
        return page.deed(hit[0]) or ("blind" if page.about_money and not hit[0].names else None)
    if is_scroll and page.layout.pans(start, "right" if end[0] < start[0] else "left") and not down:
        return None
    # A finger that lifts inside the control where it landed has clicked it.
    may_click = hit and (not scrolls or (hit[0].is_control and hit[0].bounds.holds(end)))
    if may_click and not moves_the_page and (kind := _tap(page, start)):
        return kind
    if scrolls:
        return None
    if not hit:
        return "blind" if page.about_money else None
    return "delete" if _may_be_swiped_away(page, hit[0], is_scroll, is_held) else None


def _may_be_swiped_away(page: Meaning, element: Element, is_scroll: bool, is_held: bool) -> bool:
    screen, box, in_list = page.screen, element.bounds, page.layout.is_in_list(element)
    if is_held and element.role != "button":  # on text this only selects, and a web page as a whole is a list
        return in_list and not element.in_web_page
    is_row = box.width > screen.width * 0.7 and box.height < screen.height / 4
    return is_row or (in_list and not is_scroll)


def _drop(page: Meaning, start: Point, end: Point) -> Kind | None:
    if "launcher" in page.screen.app:  # Uninstall shows only while an icon is held
        return "blind"
    held = _tap(page, start) if page.screen.under(start) else None
    return held or _swipe(page, start, end, is_held=True) or strictest(map(page.deed, page.layout.touched(end)))


def _keys(page: Meaning, text: str) -> Kind:
    if _has_card_number(text):
        return "card"
    return "keypad" if page.form.asks_for_secret else "blind"


def _typing(page: Meaning, text: str | None, field: Element, point: Point) -> Kind | None:
    purpose = page.purpose(field)
    if text and purpose in ("card", "code", "password", "captcha"):
        return purpose
    if text and page.captcha_waits and not purpose:
        return "captcha"
    if text and _has_card_number(text):
        return "card"
    covering = [e for e in page.screen.under(point) if e.is_control and e != field]
    if covering and not field.focused and (kind := _tap(page, point)):
        return kind
    # Many chat boxes send when their text ends in a line break.
    return _enter(page, replace(field, value=text)) if text and text.endswith(("\n", "\r")) else None


def _enter(page: Meaning, focused: Element | None) -> Kind | None:
    if focused is None or focused.on_keyboard:
        return "captcha" if page.captcha_waits else "blind"
    if focused.role != "field":
        return _tap(page, page.screen.point_on(focused))
    if focused.is_address_bar:
        return link_kind(page.words, focused.value) if is_link(focused.value) else None
    purpose = page.purpose(focused)
    if purpose == "search":
        return None
    if page.captcha_waits:
        return "captcha"
    # Enter may press the form's main button, whichever that is.
    # A login form's "Reset password" link is never that button.
    deeds = ((page.deed(button), button) for button in page.layout.buttons)
    buttons = [deed for deed, button in deeds if button.is_push_button or deed not in ("setting", "call")]
    if purpose == "message":
        beside = [e for e in page.screen.content if e.bounds.level_with(focused.bounds)]
        main = [deed for deed in buttons if deed in (*MONEY, "post")]
        return strictest([*map(page.deed, beside), *main, page.escalated("send")])
    if deed := strictest([*buttons, page.escalated(page.proposal), "pay" if purpose == "card" else None]):
        return deed
    return None if purpose else "submit"


def _has_card_number(text: str) -> bool:
    return any(map(_passes_luhn, _CARD_NUMBER.findall(text)))


def _passes_luhn(number: str) -> bool:
    digits = [int(c) for c in reversed(number) if c.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
