"""What a screen's fields are for, as far as their words and their form tell."""

import re
from functools import cached_property
from typing import Literal

from devices.agent.guard.layout import CAPTION_WORDS, Layout, place_of
from devices.agent.guard.plain_text import LABEL_WORDS, SENTENCE_WORDS, id_words, length
from devices.agent.guard.sums import is_sum, sums_in
from devices.agent.guard.topics import SECRET_KINDS, SecretKind, Topic
from devices.agent.guard.vocabulary import Vocabulary
from devices.agent.screen import Element

Purpose = SecretKind | Literal["captcha", "message", "search", "identity"]

FIELDS_OF_A_LOGIN = 3

_SEARCH_BOX = re.compile("^(id_)?q$|(?<![a-z])search", re.IGNORECASE)
# How a form shows what to type, in any language: "0000 0000 0000 0000", and "MM/YY" or "mm/aa".
_CARDS_NUMBER = re.compile(r"([\dx*•#_]{4}[ -]+){3}[\dx*•#_]{4}", re.IGNORECASE)
_CARDS_EXPIRY = re.compile(r"([^\W\d])\1 ?/ ?([^\W\d])\2(\2\2)?")


def words_of(element: Element) -> list[str]:
    """Its labels, or failing that the resource ids of it and its children."""
    return list(element.names) or [element.caption, *map(id_words, element.ids)]


def names_and_ids(field: Element) -> list[str]:
    """What a field says of itself, without its contents or the text beside it."""
    return [*field.names, *map(id_words, field.ids)]


def asks_for_a_sum(field: Element) -> bool:
    """Whether its hint, or the text beside it, is only a currency or a sum: "$", "Rp" or "0,00 €"."""
    return any(is_sum(text) or is_sum(f"{text} 1") for text in (*field.names, field.caption))


class Form:
    def __init__(self, content: list[Element], layout: Layout, words: Vocabulary) -> None:
        self.content, self.layout, self.words = content, layout, words
        self.fields = [e for e in content if e.role == "field" and not e.is_address_bar]

    def purpose(self, field: Element) -> Purpose | None:
        return self._stated_purpose(field) or ("search" if self._is_a_search_box(field) else None)

    def _is_a_search_box(self, field: Element) -> bool:
        """For a box that does not say so: its id does, or the button after it, and none beside it does more."""
        after = [e for e in self.layout.buttons if e.index > field.index]
        beside = [e for e in after if e.bounds.level_with(field.bounds)]
        if any(self.words.deed(*words_of(button)) or not any(words_of(button)) for button in beside):
            return False
        buttons = [e for e in after[:1] if self.layout.are_paired(e, field)]
        has_its_button = any(self.words.is_only("search", name) for e in buttons for name in words_of(e))
        return has_its_button or bool(_SEARCH_BOX.search(id_words(field.id)))

    def _stated_purpose(self, field: Element) -> Purpose | None:
        if field.is_address_bar:
            return "search"
        own = names_and_ids(field)
        # The planner can write a field's contents, and a stranger the text above it. So those two can
        # make a field more guarded, never less.
        nearby = [field.caption, field.value if length(field.value) <= LABEL_WORDS else ""]
        if self.words.mentions("captcha", *own, field.caption):
            return "captcha"
        if secret := self._secret_in(own, field) or ("password" if field.password else None):
            return "password" if secret == "code" and self._is_a_logins_password(field) else secret
        if any(self.words.starts_with("search", name) for name in field.names):
            return "search"  # even "Search messages"
        for purpose in ("message", "search", "identity"):
            if self.words.mentions(purpose, *own):
                return purpose
        if field.names:
            return self._secret_by_heading(field)
        if self.words.mentions("message", *nearby):
            return "message"
        if secret := self._secret_in(nearby, field) or self._secret_by_heading(field):
            return secret
        if self.words.mentions("identity", field.caption):
            return "identity" if self.asks_for_secret else None
        return None if field.caption else self.asks_for_secret

    def _secret_in(self, texts: list[str], field: Element | None = None) -> SecretKind | None:
        """The secret that the texts name. A record has a "Code" too, so its form must bear such a word out."""
        kind = self.words.secret_kind(*texts)
        if kind is None or (field and field.takes in ("date", "datetime")):
            return None
        is_sure = any(self.words.mentions(each, *texts) for each in SECRET_KINDS) or (field and field.password)
        return kind if is_sure or self._bears_out(kind) else None

    def _bears_out(self, kind: SecretKind) -> bool:
        """Whether the form plainly names such a secret or asks for it, has only one box, or is a small login."""
        said = [*self._prompts, *(text for e in self.layout.form for text in (*words_of(e), id_words(e.id)))]
        if self.words.mentions(kind, *said) or (self._boxes <= 1 and not self._is_a_records):
            return True
        if kind == "card" or self._is_a_records:
            return False
        asks = any(self.words.names(kind, text) and length(text.partition("(")[0]) > 1 for text in said)
        signs_in = self.words.mentions("identity", *said) or any(e.password for e in self.layout.form)
        return (asks and kind == "code") or (signs_in and self._boxes <= FIELDS_OF_A_LOGIN)

    @cached_property
    def _boxes(self) -> int:
        """How many boxes it has. The six of a code count as one, and a site's search box as none."""
        form = (e for e in self.layout.form if not self.words.mentions("search", e.label))
        return len({e.label or e.id or place_of(e).top for e in form})

    @cached_property
    def _is_a_records(self) -> bool:
        """Whether it is only saved or searched by, with no password in it and no sign that a code was sent."""
        buttons = [e for e in self.layout.push_buttons if not self.words.is_only("dismiss", e.label)]
        said = [*self._prompts, *(e.label for e in (*buttons, *self.layout.form))]
        signs: tuple[Topic, ...] = ("send", "code", "card", "setting", "security")
        if any(self.words.mentions(topic, *said) for topic in signs) or any(e.password for e in self.layout.form):
            return False
        own = [e.label for e in buttons if self.fields and self.fields[-1] in self.layout.submitted_by(e)][:1]
        labels = own or [e.label for e in buttons]  # some forms have their buttons in a bar above
        saves = any(self.words.only_saves(label) and not self.words.mentions("identity", label) for label in labels)
        return (saves and self._boxes > 1) or any(self.words.is_only("search", label) for label in own)

    def _is_a_logins_password(self, field: Element) -> bool:
        """For a box with a code's name: its label says password, or it is the one masked box beside a user name."""
        if not field.password:
            return False
        others = [other for other in self.fields if other.index != field.index]
        has_a_name = any(self.words.mentions("identity", *names_and_ids(other)) for other in others)
        is_only_secret = has_a_name and not any(other.password for other in others)
        return is_only_secret or self.words.secret_kind(*field.names) == "password"

    def names_someone(self, boxes: list[Element]) -> bool:
        return any(self.words.mentions("identity", *words_of(e), *map(id_words, e.ids)) for e in boxes)

    def _secret_by_heading(self, field: Element) -> SecretKind | None:
        # In a record's form, a sentence over a named box is the help of the box before it.
        longest = CAPTION_WORDS if field.names and self._is_a_records else SENTENCE_WORDS
        return self._secret_in([text for text in self.layout.headings_over(field) if length(text) <= longest], field)

    @cached_property
    def drafts(self) -> list[Element]:
        """Fields that hold something which might be sent."""
        filled = [f for f in self.fields if f.value and not self._shows_its_placeholder(f)]
        return [f for f in filled if self.purpose(f) in ("message", None)]

    def _shows_its_placeholder(self, field: Element) -> bool:
        """Some boxes report "Add a comment…" as their contents. The planner can say nothing in so few stock words."""
        trails_off = field.value.endswith(("…", "..."))
        may_be = (trails_off or not field.focused) and not field.names and length(field.value) <= LABEL_WORDS
        return may_be and self.words.mentions("message", field.value) and self.words.knows(field.value)

    @cached_property
    def asks_for_secret(self) -> SecretKind | None:
        return self._secret_in(self._prompts) or ("password" if any(f.password for f in self.fields) else None)

    @cached_property
    def _prompts(self) -> list[str]:
        """What may ask for a secret. A column's heading names what its records hold, and asks for nothing."""
        asking = (e for e in self.content if self.layout.only_tells(e) and not self.layout.heads_a_column(e))
        return [text for e in asking for text in e.names if length(text) <= SENTENCE_WORDS]

    @cached_property
    def card_boxes(self) -> list[Element]:
        """Those for a card's or an account's details. Where only their shapes tell, that may be any of them."""
        named = [e for e in self.layout.form if self.words.mentions("card", *e.names, e.caption, id_words(e.id))]
        return self.layout.form if len(named) < 2 and self._shows_a_cards_shape() else named

    def _shows_a_cards_shape(self) -> bool:
        texts = [name for e in (*self.content, *self.layout.form) for name in e.names]
        return all(any(map(shape.fullmatch, texts)) for shape in (_CARDS_NUMBER, _CARDS_EXPIRY))

    @property
    def takes_a_card(self) -> bool:
        """One such box alone may be a record's."""
        return len(self.card_boxes) > 1

    def holds_an_amount(self, field: Element) -> bool:
        says_so = bool(sums_in(field.value)) or self.speaks_of_money(*words_of(field))
        return says_so and self.purpose(field) != "message"

    def speaks_of_money(self, *texts: str) -> bool:
        return self.words.mentions("money", *texts) or self.words.mentions("total", *texts)
