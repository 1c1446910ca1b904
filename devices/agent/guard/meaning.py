"""What a screen's elements are for, as far as their words tell."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from devices.agent.guard.vocabulary import (
    AMOUNT,
    DEEDS,
    Deed,
    SecretKind,
    Topic,
    Vocabulary,
    has_amount,
    id_words,
    length,
    plain,
)
from devices.agent.screen import Element, Screen

Purpose = SecretKind | Literal["captcha", "message", "search", "identity"]

LABEL_WORDS = 5  # anything longer is prose, which may mention a deed without offering it
SENTENCE_WORDS = 16
DIALOG_ELEMENTS = 10

_PERMISSION_APPS = re.compile("permissioncontroller|packageinstaller|lbe.security")


def strictest(deeds: Iterable[Deed | None]) -> Deed | None:
    return min(filter(None, deeds), key=DEEDS.index, default=None)


def words_of(element: Element) -> list[str]:
    """Its labels, or failing that the resource ids of it and its children."""
    return list(element.names) or [element.caption, *map(id_words, element.ids)]


class Meaning:
    def __init__(self, screen: Screen, vocabulary: Vocabulary) -> None:
        self.screen = screen
        self.words = vocabulary

    # Fields

    def purpose(self, field: Element) -> Purpose | None:
        own = [*field.names, *map(id_words, field.ids)]
        # The planner can write a field's contents, and a stranger the text above it. So those two can
        # make a field more guarded, never less.
        nearby = [field.caption, field.value if length(field.value) <= LABEL_WORDS else ""]
        if self.words.mentions("captcha", *own, field.caption):
            return "captcha"
        if secret := self.words.secret_kind(*own) or ("password" if field.password else None):
            return secret
        if any(self.words.starts_with("search", name) for name in field.names):
            return "search"  # even "Search messages"
        for purpose in ("message", "search", "identity"):
            if self.words.mentions(purpose, *own):
                return purpose
        if field.names:
            return None
        if self.words.mentions("message", *nearby):
            return "message"
        if secret := self.words.secret_kind(*nearby):
            return secret
        if self.words.mentions("identity", field.caption):
            return "identity" if self.asks_for_secret else None
        return None if field.caption else self.asks_for_secret

    @cached_property
    def fields(self) -> list[Element]:
        return [e for e in self.screen.content if e.role == "field"]

    @cached_property
    def drafts(self) -> list[Element]:
        """Fields that hold something which might be sent."""
        return [f for f in self.fields if f.value and self.purpose(f) in ("message", None)]

    # The whole screen

    @cached_property
    def statements(self) -> list[str]:
        return [name for e in self.screen.content if not e.is_control for name in e.names]

    @cached_property
    def headings(self) -> list[str]:
        return [text for text in self.statements if length(text) <= LABEL_WORDS]

    @cached_property
    def asks_for_secret(self) -> SecretKind | None:
        prompts = [text for text in self.statements if length(text) <= SENTENCE_WORDS]
        return self.words.secret_kind(*prompts) or ("password" if any(f.password for f in self.fields) else None)

    @cached_property
    def about_money(self) -> bool:
        """A sum stands by itself or in an amount field. One in the middle of a sentence does not count."""
        others = [f for f in self.fields if self.purpose(f) != "message"]
        sums = [e.label for e in self.screen.content if e.role != "field" and _is_amount(e.label)]
        return (
            any(map(has_amount, [*self.headings, *sums, *(f.value for f in others)]))
            or any(self.words.mentions("money", *words_of(f)) for f in others)
            or self.words.mentions("transfer", *self.headings)
        )

    @cached_property
    def proposal(self) -> Deed | None:
        """What a bare OK or Confirm would agree to here."""
        is_dialog = len(self.screen.content) <= DIALOG_ELEMENTS
        texts = self.statements if is_dialog else [t for t in self.statements if _is_prompt(t)]
        deed = self.words.deed(*texts)
        if self.about_money and (is_dialog or self.words.mentions("money", *self.headings)):
            return deed if deed in ("transfer", "order") else "pay"
        return deed

    @cached_property
    def slide_to(self) -> Deed | None:
        """The deed of a "Slide to pay" anywhere on the screen: its handle seldom carries the label."""
        labels = [words for e in self.screen.content for words in words_of(e)]
        hints = [t for t in labels if length(t) <= SENTENCE_WORDS and self.words.mentions("gesture", t)]
        deed = self.words.deed(*hints)
        return deed or ((self.proposal or "order") if self.words.mentions("agree", *hints) else None)

    @cached_property
    def captcha_waits(self) -> bool:
        marks = [e for e in self.screen.content if self.is_captcha(e)]
        solved = any(e.checked or (e.value and not self.words.mentions("captcha", e.value)) for e in marks)
        return bool(marks) and not solved

    # Controls

    def is_captcha(self, element: Element) -> bool:
        texts = [text for text in words_of(element) if length(text) <= SENTENCE_WORDS]
        return self.words.mentions("captcha", *texts, id_words(element.id))

    def says(self, topic: Topic, element: Element) -> bool:
        labels = [text for text in words_of(element) if length(text) <= LABEL_WORDS]
        return self.words.mentions(topic, *labels)

    def dismisses(self, element: Element) -> bool:
        return bool(element.names) and all(self.words.is_only("dismiss", name) for name in element.names)

    def deed(self, element: Element) -> Deed | None:
        """What touching this element would do."""
        if element.role == "field" or self.dismisses(element):
            return None
        deed = strictest(deed for deed in DEEDS if self._offers(deed, element))
        if not deed and element.is_control:
            deed = self._implied(element)
        return self.escalated(deed, element.label)

    def escalated(self, deed: Deed | None, label: str = "") -> Deed | None:
        """Sending and posting can be approved in advance, so nothing graver may pass for them."""
        if deed not in ("send", "post"):
            return deed
        if has_amount(label) or self.words.mentions("money", label) or self.about_money:
            return "transfer"
        return strictest([deed, *(d for d in DEEDS[:-2] if self.words.mentions(d, *self.headings))])

    def _offers(self, deed: Deed, element: Element) -> bool:
        labels = words_of(element)
        if not element.is_control:
            labels = [t for t in labels if length(t) <= LABEL_WORDS and not t.endswith(("?", "？"))]
        elif not element.names or length(element.label) <= LABEL_WORDS:
            labels = [*labels, *map(id_words, element.ids)]
        for text in labels:
            size = length(AMOUNT.sub("", text))
            is_label = size <= LABEL_WORDS or (size <= SENTENCE_WORDS and len(element.names) == 1)
            if is_label and self.words.mentions(deed, text, AMOUNT.sub("", text)):
                return True
            if self.words.starts_with(deed, text):
                return True
        return False

    def _implied(self, control: Element) -> Deed | None:
        """The deed of a control whose own words name none."""
        if _is_amount(control.label):
            return "pay"
        if self.says("agree", control) or control.id == "button1":
            if has_amount(control.label):
                return "pay"
            has_message = any(self.purpose(draft) == "message" for draft in self.drafts)
            if deed := self.proposal or ("send" if has_message else None):
                return deed
        if _PERMISSION_APPS.search(control.package):
            return "permission"
        return "permission" if control.role == "switch" and self.proposal == "permission" else None


def _is_amount(label: str) -> bool:
    return has_amount(label) and length(AMOUNT.sub("", label).partition("/")[0]) == 0


def _is_prompt(text: str) -> bool:
    return bool(plain(text)) and (length(text) <= LABEL_WORDS or text.endswith(("?", "？")))
