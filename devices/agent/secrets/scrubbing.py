"""Secrets: held for typing, and recognised wherever they turn up again."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pydantic import JsonValue

from devices.agent.guard import Guard
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.screen import Bounds, Element, Screen
from devices.agent.screen.elements import HIDDEN
from devices.agent.screen.long_texts import CUT
from devices.protocol import LoginPart

SHORT = 6  # a shorter secret counts only as a whole word, or "12" would be struck out of every number
HASHED_CHARS = 200  # of a longer secret, each stretch of this length is recognised on its own
REMEMBERED_TEXTS = 4096  # a step scrubs the same screen three times
REMEMBERED_LONG_TEXTS, LONG_CHARS = 100, 1000  # as many as one screen can hold


@dataclass(frozen=True)
class Secret:
    name: str
    value: str = field(repr=False)
    owner: str  # the key of the app or site that it was given for
    answers: str  # the name of the field that was asked for
    fits: tuple[str | None, ...]  # the purposes of the fields that may take it
    stored_as: LoginPart | None = None  # if it comes from a stored login
    expires_at: float | None = None  # a one-time code does, by this machine's clock


class SecretHash(NamedTuple):
    """Recognises a secret without holding it. A short one could be guessed from it, so it is kept sealed."""

    name: str
    size: int
    digest: str
    is_pin: bool  # few enough digits to guess


def hashes_of(name: str, value: str) -> list[SecretHash]:
    letters = "".join(letter for _, letter in _letters(value))
    starts = {*range(0, len(letters) - HASHED_CHARS, HASHED_CHARS), max(0, len(letters) - HASHED_CHARS)}
    stretches = (letters[start : start + HASHED_CHARS] for start in sorted(starts))
    is_pin = letters.isdigit() and 4 <= len(letters) <= 8
    return [SecretHash(name, len(stretch), _digest(stretch), is_pin) for stretch in stretches if stretch]


class Scrubber:
    """Replaces each known secret with «its name», however it is cased, spaced or hyphenated."""

    def __init__(self, hashes: Iterable[SecretHash] = ()) -> None:
        self._names = {(hashed.size, hashed.digest): hashed.name for hashed in hashes}
        self._sizes = sorted({size for size, _ in self._names}, reverse=True)
        self._short_text = lru_cache(maxsize=REMEMBERED_TEXTS)(self._text)
        self._long_text = lru_cache(maxsize=REMEMBERED_LONG_TEXTS)(self._text)

    def __bool__(self) -> bool:
        return bool(self._names)

    def finds(self, text: str) -> bool:
        return any(self._spans(text))

    def text(self, text: str) -> str:
        if not self._names:
            return text
        scrubbed = self._short_text(text) if len(text) < LONG_CHARS else self._long_text(text)
        if text.endswith(CUT):  # perhaps inside a secret, whose beginning would not be recognised
            return scrubbed.removesuffix(CUT)[:-HASHED_CHARS] + CUT
        return scrubbed

    def _text(self, text: str) -> str:
        pieces, position = [], 0
        for start, end, name in sorted(self._spans(text), key=lambda span: (span[0], -span[1])):
            if start >= position:
                pieces += [text[position:start], f"«{name}»"]
            position = max(position, end)
        return "".join(pieces) + text[position:]

    def json(self, value: JsonValue) -> JsonValue:
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.json(item) for item in value]
            case dict():
                return {self.text(key): self.json(item) for key, item in value.items()}
            case int() | float() if not isinstance(value, bool) and self.finds(str(value)):
                return self.text(str(value))
        return value

    def screen(self, screen: Screen, guard: Guard) -> Screen:
        """Also hides whatever a password, code or card field holds, whoever typed it."""
        boxes = self._spelt_out(screen)

        def scrubbed(element: Element) -> Element:
            value = self.text(element.value)
            purpose = guard.purpose(element, screen) if element.value and element.role == "field" else None
            # Before Android 8 an empty field reports its hint as its contents.
            is_hint = purpose in SECRET_KINDS and guard.words.is_only(purpose, value) and not element.label
            if (purpose in SECRET_KINDS and not is_hint) or (value and element.index in boxes):
                value = HIDDEN
            names = (HIDDEN,) if element.index in boxes else tuple(map(self.text, element.names))
            caption = self.text(element.caption)
            if (names, value, caption) == (element.names, element.value, element.caption):
                return element
            return replace(element, names=names, value=value, caption=caption)

        return replace(screen, elements=tuple(map(scrubbed, screen.elements)), windows=())

    def _spelt_out(self, screen: Screen) -> set[int]:
        """The elements that show a code one character to a box."""
        boxes: set[int] = set()
        for is_box, group in groupby(screen.elements, lambda e: len(e.value or e.label) == 1):
            row = list(group)
            if is_box and len(row) > 1 and self.finds("".join(e.value or e.label for e in row)):
                boxes.update(e.index for e in row)
        return boxes

    def _spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        if not self._names:
            return
        places = list(_letters(text))
        letters = "".join(letter for _, letter in places)
        for size in self._sizes:
            for first in range(len(letters) - size + 1):
                name = self._names.get((size, _digest(letters[first : first + size])))
                start, end = places[first][0], places[first + size - 1][0] + 1
                if name is not None and (size >= SHORT or _stands_alone(text, start, end)):
                    yield start, end, name


def secret_boxes(screen: Screen, scrubbed: Screen) -> list[Bounds]:
    """Where a picture of the screen needs a bar: over every element that scrubbing changed."""
    pairs = zip(screen.elements, scrubbed.elements, strict=True)
    return [e.bounds for e, safe in pairs if e.names != safe.names or e.value != safe.value or safe.value == HIDDEN]


def _letters(text: str) -> Iterator[tuple[int, str]]:
    for place, character in enumerate(text):
        if not character.isspace() and unicodedata.category(character) not in ("Pd", "Cf"):
            yield from ((place, letter) for letter in unicodedata.normalize("NFKD", character).casefold())


def _digest(letters: str) -> str:
    return hashlib.blake2s(letters.encode(errors="replace"), digest_size=12).hexdigest()


def _stands_alone(text: str, start: int, end: int) -> bool:
    same_sort = r"\d" if text[start:end].isdigit() else "[A-Za-z0-9]"
    return not re.search(same_sort, text[max(0, start - 1) : start] + text[end : end + 1])
