"""Finding a step's element on a screen, and telling whether the screen is the one expected."""

import zlib
from dataclasses import dataclass
from functools import cached_property

from devices.routines import layout
from devices.routines.patterns import Matcher, has_digits, has_letters, id_stem, inputs_in, without_figures
from devices.routines.records import MAX_ITEMS, Item, Snapshot
from devices.routines.steps import End, Expected, Neighbour, Reading, Shown, Target


def landmark(item: Item) -> str | None:
    if item.id:
        return f"{item.role} #{id_stem(item.id)}"
    return (
        f"{item.role} {without_figures(item.names[0])}" if item.names and (item.push or item.role == "field") else None
    )


def form_size(screen: Snapshot) -> int:
    """Switches count as one, since a list may have one in each row."""
    return sum(item.role == "field" for item in screen.items) + any(item.role == "switch" for item in screen.items)


def loose_texts(screen: Snapshot) -> list[Item]:
    """The texts that are no part of a list's rows."""
    texts = [item for item in screen.items if item.role == "text" and item.names]
    stems = [id_stem(item.id) for item in texts]
    rows = {item.number for item in screen.items if item.container and len(layout.peers_of(item, screen)) > 1}
    return [
        item
        for item, stem in zip(texts, stems, strict=True)
        if not (stem and stems.count(stem) > 1) and not rows & {*item.within}
    ]


def text_marks(screen: Snapshot) -> list[int]:
    """Enough to tell later which texts are new, and small enough for a memo."""
    return [*{text_mark(name) for item in screen.items[:MAX_ITEMS] if item.role == "text" for name in item.names[:1]}]


def _with_whole(lines: tuple[str, ...]) -> tuple[str, ...]:
    """A message of several lines shows as several texts."""
    return *lines, " ".join(lines)


def text_mark(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def row_size(item: Item, screen: Snapshot) -> int:
    return sum(len(each.names) for each in (item, *layout.row_of(item, screen)))


@dataclass(frozen=True)
class Finder:
    """One screen, for one row's inputs."""

    screen: Snapshot
    matcher: Matcher

    # Elements

    def matches(self, target: Target) -> list[Item]:
        """All that could be meant. Only one that is alone, and has no `flaw`, may be acted on."""
        found = [item for item in self.screen.items if self._is_like(target, item)]
        for wanted in target.beside:
            anchors = [item for item in self.screen.items if self._says(item, wanted, target)]
            found = [item for item in found if self._anchor_of(item, anchors, wanted.offset)]
        return [item for item in found if not any(item.number in other.within for other in found)]

    def only(self, target: Target) -> Item | None:
        found = self.matches(target)
        return found[0] if len(found) == 1 and not self.flaw(target, found[0]) else None

    def flaw(self, target: Target, item: Item) -> str:
        """Why the only match is still not to be trusted."""
        if inputs_in(target.texts) and not self._has_it_on_the_same_line(target, item):
            return "what matches is not a row like the one that was taught"
        if any(self._has_namesake(item, each, target) for each in target.beside if inputs_in([each.text])):
            return "more than one row matches"
        if target.on is not None and item.on != target.on:
            return f"it is already {'on' if item.on else 'off'}"
        if target.among is not None and not self._offers(target.among, item):
            return "the choices are not those that it was taught with"
        return ""

    def rows_named(self, target: Target) -> list[Item]:
        """Where the input that picks its row is said, whatever stands beside it. None if a second input has a say."""
        by_input = [each for each in target.beside if inputs_in([each.text])]
        said = [item for item in self.screen.items if len(by_input) == 1 and self._says(item, by_input[0], target)]
        return [item for item in said if not any(other.number in item.within for other in said)]

    def read(self, reading: Reading, item: Item) -> str | None:
        if reading.row_size not in (None, row_size(item, self.screen)):
            return None
        texts = [item.value] if reading.line is None else item.names[reading.line : reading.line + 1]
        value = self.matcher.value_in(reading.pattern, texts[0], any_case=True) if texts else None
        return value if value and (has_digits(value) or not reading.figure) else None

    def _is_like(self, target: Target, item: Item) -> bool:
        return (
            (item.role, item.push) == (target.role, target.push)
            and target.id in (None, id_stem(item.id), item.id)
            and not (target.nameless and item.names)
            and all(self.matcher.any_fits(text, item.texts, target.any_case) for text in target.texts)
        )

    def _has_it_on_the_same_line(self, target: Target, item: Item) -> bool:
        """“Ben · Ana” is not Ana's row. And of several lines, the one that has a part may not be the one touched."""
        has_more = len(item.texts) > 1
        if (target.line is not None and not has_more) or (target.line is None and has_more and target.parts):
            return False
        text = item.texts[target.line or 0 :][:1]
        return all(self.matcher.any_fits(each, text, target.any_case) for each in target.parts or target.texts[:1])

    def _anchor_of(self, item: Item, anchors: list[Item], offset: int) -> Item | None:
        if offset:
            near = (each for each in anchors if 0 < (each.number - item.number) / offset <= 2)
            return next((each for each in near if each is layout.at_offset(item, offset, self.screen)), None)
        return next(iter(layout.row_of(item, self.screen, among=anchors)), None)

    def _says(self, item: Item, wanted: Neighbour, target: Target) -> bool:
        is_alike = (item.role, id_stem(item.id)) == (wanted.role, wanted.id)
        return is_alike and self.matcher.any_fits(wanted.text, item.names, target.any_case)

    def _has_namesake(self, item: Item, wanted: Neighbour, target: Target) -> bool:
        """A second row of that name counts even if its button says something else, or is out of view."""
        anchors = [each for each in self.screen.items if self._says(each, wanted, target)]
        own = self._anchor_of(item, anchors, wanted.offset)
        if own is None or any(each is not wanted and inputs_in([each.text]) for each in target.beside):
            return False  # a second input tells namesakes apart
        others = (each for each in anchors if each is not own and not layout.are_nested(own, each))
        return any(abs(other.box[0] - own.box[0]) <= layout.IN_LINE for other in others)

    def _offers(self, among: tuple[tuple[str, ...], ...], item: Item) -> bool:
        peers = layout.peers_of(item, self.screen)
        options = [layout.option_texts(peer, peers, self.screen) for peer in peers] if len(peers) == len(among) else []
        return [*map(len, options)] == [*map(len, among)] and all(
            self.matcher.fits(pattern, text, any_case=True)
            for patterns, texts in zip(among, options, strict=True)
            for pattern, text in zip(patterns, texts, strict=True)
        )

    # Screens

    def difference(self, expected: Expected) -> str:
        """How the screen is not the one expected, or ""."""
        if not self.is_at(expected):
            return "this is not the screen that it expects"
        if missing := next((shown for shown in expected.shows if not self._is_as_expected(shown)), None):
            if missing.role == "switch":
                return f"the switch “{missing.label}” is not {'on' if missing.on else 'off'}"
            return f"the screen does not show “{missing.text}”"
        if expected.form_size is not None and form_size(self.screen) > expected.form_size and not self.screen.scrolls:
            return "the form has more fields than it had"
        return ""

    def is_in(self, expected: Expected) -> bool:
        """A browser may hide its address bar."""
        return not expected.app or (self.screen.app == expected.app and self.screen.site in ("", expected.site))

    def is_at(self, expected: Expected) -> bool:
        """Most of its landmarks are there or, on a short screen that scrolls, some of them and no others."""
        wanted = {*expected.landmarks}
        there = wanted & self._landmarks.keys()
        others = [name for name, item in self._landmarks.items() if name and name not in there and item.role != "list"]
        is_cut_short = self.screen.scrolls and bool(there) and not others
        has_enough = not wanted or 2 * len(there) > len(wanted) or is_cut_short
        return self.is_in(expected) and has_enough and self._landmarks.keys().isdisjoint(expected.without)

    @cached_property
    def _landmarks(self) -> dict[str | None, Item]:
        return {landmark(item): item for item in self.screen.items}

    def difference_at_end(self, end: End, before: list[int]) -> str:
        """`before` has the `text_marks` of the screen that the last step was taken on."""
        if difference := self.difference(end.screen):
            return difference
        if left := next(filter(self.showing, end.gone), None):
            return f"the screen still shows “{left.text or left.id}”"
        if end.may_add is not None:
            added = (item.names for item in loose_texts(self.screen) if text_mark(item.names[0]) not in before)
            for lines in (names for names in added if has_letters(names[0])):
                if not any(self.matcher.any_fits(pattern, _with_whole(lines), True) for pattern in end.may_add):
                    return "the screen shows a message that it did not show when it was taught"
        return ""

    def showing(self, shown: Shown) -> list[Item]:
        if shown.role == "field":
            fields = (item for item in self.screen.items if item.role == "field")
            return [field for field in self._controls(shown) or fields if self.matcher.fits(shown.text, field.value)]
        if shown.role == "switch" and not shown.text:
            return [switch for switch in self._controls(shown) if switch.on == shown.on]
        return [
            item
            for item in self.screen.items
            if (item.role, id_stem(item.id)) == (shown.role, shown.id)
            and (not shown.text or self.matcher.any_fits(shown.text, _with_whole(item.texts), True))
        ]

    def _is_as_expected(self, shown: Shown) -> bool:
        if self.showing(shown):
            return True
        if shown.role == "field" and self.matcher.is_blank(shown.text):
            return True  # an emptied field shows its hint, and so is not known by the same label
        is_a_state = shown.role == "field" or (shown.role == "switch" and not shown.text)
        return is_a_state and self.screen.scrolls and not self._controls(shown)  # it may be out of view

    def _controls(self, shown: Shown) -> list[Item]:
        return [
            item
            for item in self.screen.items
            if (item.role, id_stem(item.id)) == (shown.role, shown.id)
            and (self.matcher.any_fits(shown.label, item.texts, any_case=True) if shown.label else not item.names)
        ]
