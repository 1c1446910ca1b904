"""The action that types a text or a secret into a field."""

from itertools import pairwise
from typing import Self

from pydantic import Field, field_validator, model_validator

from devices.agent.actions.aiming import element_at, free_point, named
from devices.agent.actions.base import BadMove, Controls, Index, Move, PhoneAction, Wording
from devices.agent.actions.risks import SendsKeys, Types
from devices.agent.drivers.base import MaybeDone, NotDone
from devices.agent.screen import Element, Screen
from devices.agent.screen.elements import HIDDEN
from devices.protocol import MAX_TEXT_CHARS, Name, Text
from devices.values import clip

FEWEST_BOXES = 4


class Type(PhoneAction):
    """Replace a field's contents with text ("" empties it), or with a secret by its name. There is no need to tap it
    first; without element, the focused one. append adds to the end; erase first takes that many characters off it.
    keys sends text as key presses, for a terminal or a field that ignores it. A code is spread over a row of boxes."""

    name = "type"

    element: Index | None = None
    text: Text | None = None
    secret: Name | None = None
    append: bool = False
    keys: bool = False
    erase: int = Field(default=0, ge=0, le=MAX_TEXT_CHARS)

    @field_validator("secret")
    @classmethod
    def _without_its_marks(cls, name: str | None) -> str | None:
        return name and name.strip("«»")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.secret is not None and (self.text is not None or self._edits):
            raise ValueError("a secret goes alone: leave out text, append, erase and keys")
        if self.secret is None and self.text is None and not self.erase:
            raise ValueError("give either text or secret")
        if self.keys and (self.erase or not (self.text and self.text.isprintable())):
            raise ValueError("keys takes one line of text, and no erase")
        return self

    @property
    def _edits(self) -> bool:
        return self.append or self.keys or self.erase > 0

    def aim(self, screen: Screen) -> Move:
        field = screen.focused if self.element is None else element_at(self.element, screen)
        if field and field.role == "field":
            point = screen.point_on(field) if field.focused else free_point(field, screen)
            return Move(self, Types(field, point, self._result(field)), field, point)
        if self.element is not None:
            raise BadMove(f"Element {self.element} is not a field. If it takes text, tap it and type with no element.")
        if not self.text or self.erase:
            raise BadMove("No field shows the focus, so only plain text can be typed. A person can type a secret.")
        return Move(self, SendsKeys(self.text))

    def wording(self, target: Element | None) -> Wording:
        place = named(target, "a field with no name" if target else "whatever has the focus")
        if self.secret is not None:
            return Wording.of("Type", "Typed", f"the secret «{self.secret}» into {place}")
        if self.erase:
            return Wording.of(
                "Change", "Changed", f"the last {self.erase} characters of {place} to “{self.text or ''}”"
            )
        if self.append:
            return Wording.of("Add", "Added", f"“{self.text}” to {place}")
        return Wording.of("Type", "Typed", f"“{self.text}” into {place}")

    async def perform(self, move: Move, screen: Screen, controls: Controls) -> None:
        if move.target is None:
            return await controls.driver.send_keys(self.text or "")
        text = self._text_for(move.target, screen, controls)  # refuses before the field is tapped
        boxes, characters = _boxes_around(move.target, screen), [c for c in text if c.isalnum()]
        if not self._edits and len(boxes) == len(characters) >= FEWEST_BOXES:
            return await self._spell_out(characters, boxes, screen, controls)
        field = await self._focus(move.target, screen, controls)
        if self.keys:
            await controls.driver.send_keys(text)
        elif self._edits and field.value:
            await controls.driver.append_text(text, self.erase)
        else:
            await self._set(text, controls)

    def shortfall(self, move: Move, before: Screen, after: Screen) -> str:
        if move.target is None or self.keys or (self.text or "").endswith("\n"):  # the app may have taken it
            return ""
        field = _counterpart(move.target, before, after)
        if field is None:
            return ""
        wanted, boxes = self._result(move.target), _boxes_around(field, after)
        if len(boxes) >= FEWEST_BOXES and all(len(box.value) == 1 or box.value == HIDDEN for box in boxes):
            return ""
        if not field.value:
            return "" if wanted == "" else "but the field still looks empty"
        if wanted is None or field.value == HIDDEN:
            is_there = field.value == HIDDEN or "«" in field.value
            return "" if is_there else "but the field holds something else"
        return "" if field.value.split() == wanted.split() else f"and the field now holds “{clip(field.value, 200)}”"

    async def _set(self, text: str, controls: Controls) -> None:
        await (controls.driver.set_text if self.secret is None else controls.driver.set_secret)(text)

    def _result(self, field: Element) -> str | None:
        if self.secret is not None:
            return None
        kept = field.value[: max(0, len(field.value) - self.erase)] if self._edits else ""
        return kept + (self.text or "")

    def _text_for(self, field: Element, screen: Screen, controls: Controls) -> str:
        if self.secret is not None:
            return controls.secret_for(self.secret, field, screen)
        if self._edits and controls.holds_secret(field, screen):
            raise BadMove("That field holds a secret, so it can only be replaced whole.")
        return self.text or ""

    async def _focus(self, field: Element | None, screen: Screen, controls: Controls) -> Element:
        """Give the field the focus, and make sure that it is still the one that was judged."""
        if field is None:
            raise NotDone("the field has gone, so nothing was typed")
        if field.focused:
            return field
        await controls.driver.tap(*screen.point_on(field))
        after = await controls.settled()
        focused = _counterpart(field, screen, after)
        if focused is None or not focused.focused:
            raise NotDone("tapping the field did not give it the focus, so nothing was typed")
        # A placeholder that appears with the focus may show the field to be for something else.
        self._text_for(focused, after, controls)
        if self._stop_on(focused, after, controls) not in (None, self._stop_on(field, screen, controls)):
            raise NotDone("the field changed when it was tapped, so nothing was typed")
        return focused

    def _stop_on(self, field: Element, screen: Screen, controls: Controls) -> str | None:
        return controls.stop_for(self.model_copy(update={"element": field.index}).aim(screen), screen)

    async def _spell_out(self, characters: list[str], boxes: list[Element], screen: Screen, controls: Controls) -> None:
        now = screen
        for character, box in zip(characters, boxes, strict=True):
            try:
                await self._focus(_counterpart(box, screen, now), now, controls)
                await self._set(character, controls)
                now = await controls.settled()
            except (BadMove, NotDone):
                if box is boxes[0]:
                    raise
                raise MaybeDone("Only some of the boxes were filled.") from None


def _fields(screen: Screen) -> list[Element]:
    return [element for element in screen.content if element.role == "field"]


def _counterpart(field: Element, before: Screen, after: Screen) -> Element | None:
    """The same field on a later screen. Its hint may have come or gone, and the keyboard may have moved it."""
    if found := after.find(field, before):
        return found
    were, are = _fields(before), _fields(after)
    is_same_form = len(were) == len(are)
    has_a_twin = sum(each.label == field.label for each in were) > 1
    place = [each.index for each in were].index(field.index)
    for other in are[place : place + 1] if is_same_form else are:
        is_alike = (other.package, other.id, other.password) == (field.package, field.id, field.password)
        has_its_name = other.label == field.label and (is_same_form or (bool(field.label) and not has_a_twin))
        only_gained_or_lost_one = is_same_form and not (other.names and field.names)
        if is_alike and (has_its_name or only_gained_or_lost_one or other.bounds.holds(field.bounds.centre)):
            return other
    return None


def _boxes_around(field: Element, screen: Screen) -> list[Element]:
    """The row of small, equal fields that this is one of, from the left."""
    row = sorted((f for f in _fields(screen) if f.bounds.level_with(field.bounds)), key=lambda f: f.bounds.left)
    are_small = all(box.bounds.width <= 1.5 * box.bounds.height for box in row)
    are_equal = all(abs(a.bounds.width - b.bounds.width) <= a.bounds.width / 5 for a, b in pairwise(row))
    return row if are_small and are_equal else []
