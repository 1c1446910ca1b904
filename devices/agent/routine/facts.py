"""Whether a commit's facts can be taken at their word. A program chooses their locators, so it could point anywhere.

A doubt stops nothing: it only keeps an approval in advance from answering for a person. What no rule can see, such as
a subtotal that passes for the total, the person who gives the first yes can. `place` holds later rows to what they saw.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from devices.agent.guard import Guard
from devices.agent.guard.sums import sums_in
from devices.agent.handoffs.recipient import address_fields
from devices.agent.routine.sight import Sight
from devices.agent.screen import Bounds, Element
from devices.agent.screen.long_texts import CUT
from devices.agent.secrets.owners import owner_of
from devices.routines import figures
from devices.routines.arrangement import are_level
from devices.routines.texts import visible

LEGIBLE = 0.008  # of the display's shorter side: the least width and height of a text that can be read

_LABEL = re.compile(r"(?:[^\d:：]{1,30}[:：])?")  # as in "To: Ann"


class Fact(NamedTuple):
    element: Element
    text: str


class Facts:
    def __init__(self, facts: Mapping[str, Fact], control: Element, sight: Sight, guard: Guard) -> None:
        self._facts, self._control, self._sight, self._guard = facts, control, sight, guard
        self._page = sight.page

    @property
    def doubt(self) -> str | None:
        rules = (self._unseen, self._typed, self._cut_out, self._of_another_row)
        found = (
            f"The {name} {why}." for name, fact in self._facts.items() for rule in rules if (why := rule(name, fact))
        )
        return next(found, None) or next(self._other_sums(), None)

    @property
    def boxes(self) -> dict[str, Bounds]:
        """Where each shows, to mark it on the question's picture."""
        shown = {name: self._sight.on_screen(fact.element) for name, fact in self._facts.items()}
        return {name: element.bounds for name, element in shown.items() if element}

    @property
    def place(self) -> str:
        """A digest of the site, and of what each fact's element is and is called, without anything of this row."""
        parts = [(name, self._describe(fact.element)) for name, fact in sorted(self._facts.items())]
        control = self._without_the_row(f"{self._control.id} {self._control.label}")
        site = owner.site if (owner := owner_of(self._sight.view.screen)) else None
        return hashlib.blake2s(repr([parts, control, site]).encode(errors="replace"), digest_size=16).hexdigest()

    def _unseen(self, name: str, fact: Fact) -> str | None:
        shown, screen = self._sight.on_screen(fact.element), self._sight.screen
        least = LEGIBLE * min(screen.width, screen.height)
        if shown is None or not shown.shows or min(shown.bounds.width, shown.bounds.height) < least:
            return "is not in view"
        if shown.is_covered_at(shown.bounds.centre) or (self._control.is_pop_up and not fact.element.is_pop_up):
            return "lies behind something else"
        return (
            "is hidden, or cut short" if self._sight.hides_a_secret(fact.element) or fact.text.endswith(CUT) else None
        )

    def _typed(self, name: str, fact: Fact) -> str | None:
        """A program can type anything into a note. Only the app's own words, or its address field, bind the app."""
        if fact.element.role != "field" or fact.element.read_only or name == "text":
            return None
        addresses = [each.path for each in address_fields(self._guard.read(self._sight.screen)) if each.value]
        is_the_address = name == "recipient" and addresses == [fact.element.path]
        return None if is_the_address else "is read from a box that the routine can type into"

    def _cut_out(self, name: str, fact: Fact) -> str | None:
        whole = next((each for each in map(visible, fact.element.names) if fact.text in each), fact.text)
        if fact.element.value or whole == fact.text:
            return None
        if name == "amount":  # words may stand round it, but no other figure, and no part of its own
            is_whole = sums_in(whole) == [fact.text] and not re.search(r"\d", whole.replace(fact.text, "", 1))
            is_whole &= bool(re.search(rf"(?<![\w+−-]){re.escape(fact.text)}(?!\w)", whole))
        else:
            is_whole = whole.endswith(fact.text) and bool(_LABEL.fullmatch(whole.removesuffix(fact.text).strip()))
        return None if is_whole else f"is only a part of “{whole[:100]}”"

    def _of_another_row(self, name: str, fact: Fact) -> str | None:
        page, control = self._page, self._control
        if not page.is_one_of_many(fact.element) or self._share_a_row(fact.element, control):
            return None
        row = page.row_of(fact.element)
        has_its_own = any(each.is_control and self._is_like_the_control(each) for each in row)
        return "is read from another row than the one that is tapped" if has_its_own else None

    def _other_sums(self) -> Iterator[str]:
        """A sum on the control, or beside the amount or the recipient in a list of records, must be the amount."""
        if (amount := self._facts.get("amount")) is None:
            return
        near = [self._control, amount.element]
        if (to := self._facts.get("recipient")) and self._page.is_one_of_many(to.element):
            near += [] if self._share_a_row(to.element, amount.element) else self._page.row_of(to.element)
        for other in (each for element in near for name in element.names for each in sums_in(name)):
            if set(figures.readings_of(other).values()).isdisjoint(figures.readings_of(amount.text).values()):
                yield f"The screen also says {other[:100]}, where the amount is {amount.text}."

    def _share_a_row(self, one: Element, other: Element) -> bool:
        return any(each.path == other.path for each in self._page.row_of(one))

    def _is_like_the_control(self, other: Element) -> bool:
        """Such as "Pay Ann" beside "Pay Ben"."""
        control = self._control
        is_in_a_list = self._page.is_one_of_many(control) and other.path[:-2] == control.path[:-2]
        has_its_id = bool(other.id) and other.id == control.id
        return other.role == control.role and (other.label == control.label or has_its_id or is_in_a_list)

    def _describe(self, element: Element) -> list[object]:
        page, words = self._page, f"{element.id} {' '.join(element.names)}"
        is_in_a_column = element.cell and not page.is_a_detail(element)
        if element.cell and is_in_a_column and self._share_a_row(element, self._control):  # its neighbours are data
            return [element.role, element.cell.column, self._without_the_row(words)]
        if page.is_one_of_many(self._control) and self._share_a_row(element, self._control):
            return [element.role, element.path[len(page.row_path(element)) :], self._without_the_row(words)]
        return [element.role, self._without_the_row(words), self._without_the_row(self._caption_of(element))]

    def _caption_of(self, element: Element) -> str:
        """The text before it, if that is on its line or if it has no id to go by."""
        texts = [
            each for each in self._page.elements if each.path < element.path and each.names and not each.is_container
        ]
        if texts and (not element.id or are_level(texts[-1].bounds, element.bounds) or self._is_a_shared_id(element)):
            return texts[-1].label
        return ""

    def _is_a_shared_id(self, element: Element) -> bool:
        return sum(each.id == element.id for each in self._page.elements) > 1

    def _without_the_row(self, words: str) -> str:
        words = visible(words)
        for text in sorted((fact.text for fact in self._facts.values() if fact.text), key=len, reverse=True):
            words = words.replace(visible(text), "")
        return " ".join(re.findall(r"[^\W\d]+", words))
