"""Knowing a form again when it has been laid out anew, with a caption or its button reworded."""

import re
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field

from devices.protocol import Name
from devices.routines.records import Item, Snapshot
from devices.routines.steps import MAX_LISTED, Line, Part

CAPTION_CHARS = 60
# They say that a form is to be sent, and nothing of what that does.
_SENDING = re.compile(r"\W*(submit|search|find|go|ok|continue|next|done)\W*", re.IGNORECASE)


class Control(Part):
    label: Name
    id: Name = ""
    captioned: bool = False  # its label is a neighbour's words
    push: bool = False

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(label=item.texts[0], id=item.id, captioned=not item.names, push=item.push)

    def put_on(self, item: Item) -> Item:
        names, caption = ((), self.label) if self.captioned else ((self.label,), "")
        return item.model_copy(update={"id": self.id, "push": self.push, "names": names, "caption": caption})


class Form(Part):
    app: Name
    site: Name = ""
    fields: Annotated[tuple[Control, ...], Field(min_length=2, max_length=MAX_LISTED)]
    sender: Control | None = None
    buttons: Line = 0

    @classmethod
    def on(cls, screen: Snapshot) -> Self | None:
        fields, senders = _having_role("field", screen), _senders(screen)
        if not (2 <= len(fields) <= MAX_LISTED and all(map(_is_plain, fields))):
            return None
        return cls(
            app=screen.app,
            site=screen.site,
            fields=tuple(map(Control.of, fields)),
            sender=Control.of(senders[0]) if len(senders) == 1 else None,
            buttons=len(_having_role("button", screen)),
        )

    def controls_on(self, screen: Snapshot) -> dict[int, Control]:
        """What each item was called when it was taught, by its number. Nothing, unless every field has one partner."""
        fields = _having_role("field", screen)
        is_in_its_app = screen.app == self.app and screen.site in ("", self.site)
        if not (is_in_its_app and len(fields) == len(self.fields) and all(map(_is_plain, fields))):
            return {}
        pairs = [(item, control) for item in fields for control in self.fields if self._may_be(control, item)]
        is_one_to_one = len(pairs) == len({i.number for i, _ in pairs}) == len({c for _, c in pairs}) == len(fields)
        unchanged = sum(_words(item.texts[0]) == _words(control.label) for item, control in pairs)
        if not is_one_to_one or 2 * unchanged < len(fields):
            return {}
        senders = _senders(screen)
        if self.sender and len(senders) == 1 and len(_having_role("button", screen)) <= self.buttons:
            pairs.append((senders[0], self.sender))
        return {item.number: control for item, control in pairs}

    def _may_be(self, control: Control, item: Item) -> bool:
        """One caption is the other, but for a word that was added or left out."""
        if item.id and item.id != control.id and any(item.id == other.id for other in self.fields):
            return False
        fewer, more = sorted((_words(control.label), _words(item.texts[0])), key=len)
        return fewer <= more and len(more - fewer) <= 1


def as_taught(screen: Snapshot, forms: Sequence[Form]) -> Snapshot:
    """With a form's controls under the names that the routine knows, if it can only be one of these forms."""
    found = [controls for form in forms if (controls := form.controls_on(screen))]
    if len(found) != 1:
        return screen
    items = (found[0][item.number].put_on(item) if item.number in found[0] else item for item in screen.items)
    return screen.model_copy(update={"items": tuple(items)})


def _is_plain(field: Item) -> bool:
    label = field.texts[0] if len(field.texts) == 1 else ""
    return bool(_words(label)) and len(label) <= CAPTION_CHARS and not field.password


def _words(label: str) -> set[str]:
    return {*re.findall(r"\w+", label.casefold())}


def _having_role(role: str, screen: Snapshot) -> list[Item]:
    return [item for item in screen.items if item.role == role and not item.container]


def _senders(screen: Snapshot) -> list[Item]:
    return [item for item in _having_role("button", screen) if _SENDING.fullmatch(" ".join(item.texts))]
