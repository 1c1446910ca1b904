"""How to recognise a step's element again, or why that cannot be done."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from devices.routines import layout
from devices.routines.finding import Finder
from devices.routines.learning.prompt import Prompt
from devices.routines.patterns import fixed_part, has_digits, has_letters, id_stem, inputs_in
from devices.routines.records import Item, Snapshot
from devices.routines.steps import MAX_LISTED, MAX_OFFSET, Neighbour, Target
from devices.routines.template import literal

LABEL_CHARS = 200
_PLACE = re.compile(r"\b\d{1,2} [^\W\d]{1,3} \d{1,2}$")  # "Tab 1 of 3", for a screen reader

A_CHOICE = "It chose one of several, and the prompt does not name that one."
A_SUGGESTION = "It chose a suggestion that is not exactly its input."
MATCHED_SEVERAL = "Its input matched more than one row."
NAMELESS = "Nothing on the screen tells its element from others."


class Untraced(Exception):
    """The step is never replayed. The message says why."""


@dataclass(frozen=True)
class Describer:
    item: Item
    screen: Snapshot
    prompt: Prompt
    may_hide_judgement: bool = False  # something that the steps do not show may have guided a choice
    scrolled_past: Sequence[Snapshot] = ()
    follows_typing: bool = False
    follows_a_search: bool = False  # the list shows an input that was typed, and nothing has yet been chosen by it
    shows_its_value: bool = False  # as a drop-down does
    closes_its_list: bool = False  # so, of a switch, it does not matter how it stands
    also_on: Snapshot | None = None  # another screen, on which the same description must find one element

    def target(self) -> Target:
        if self.item.role in ("field", "slider"):
            return self.first_that_finds_it(self._as_a_field(), NAMELESS)
        if self.shows_its_value:
            return self.first_that_finds_it(self._whatever_it_says(), NAMELESS)
        if self.prompt.parts and not self._is_constant and (by_parts := list(self._by_parts())):
            return self.first_that_finds_it(by_parts, MATCHED_SEVERAL)
        if any(map(self.prompt.is_just_inputs, self.own_inputs)) or (self.own_inputs and not self._is_constant):
            return self.first_that_finds_it(self._by_own_input(), MATCHED_SEVERAL)
        target = self.first_that_finds_it(
            self._by_constants(), A_CHOICE if len(self.peers) > 1 or self._has_twins else NAMELESS
        )
        return target.model_copy(update={"is_a_hit": self.follows_a_search and not target.by_input})

    def roughly(self) -> Target:
        """For the words of a step that is not replayed. A choice's own label would mislead."""
        is_choice = len(self.peers) > 1 and self.item.role != "field"
        return self.like(texts=() if is_choice else self._label[:1])

    def first_that_finds_it(self, targets: Iterable[Target], otherwise: str) -> Target:
        finder = Finder(self.screen, self.prompt.matcher)
        elsewhere = Finder(self.also_on or self.screen, self.prompt.matcher)
        for target in targets:
            for each in (target, target.model_copy(update={"any_case": True})):
                if finder.only(each) is self.item and elsewhere.only(each):
                    return each
        raise Untraced(otherwise)

    def like(self, **how: object) -> Target:
        item = self.item
        on = item.on if item.role == "switch" and not self.closes_its_list else None
        kind = {"role": item.role, "id": self._id, "push": item.push, "on": on}
        return Target.model_validate(kind | how)

    @cached_property
    def peers(self) -> list[Item]:
        return layout.peers_of(self.item, self.screen)

    @cached_property
    def own_inputs(self) -> tuple[str, ...]:
        """Those of its texts that hold an input. One that is nothing else outweighs a mention in another."""
        patterns = [pattern for pattern in self._patterns if inputs_in([pattern])]
        if self.item.push and len(self.peers) == 1 and self._is_constant:
            return ()  # the job's message was "Send", and this is the Send button
        return tuple(filter(self.prompt.is_just_inputs, patterns))[:MAX_LISTED] or tuple(patterns[:1])

    def neighbours(self) -> Iterator[tuple[Neighbour, str]]:
        """With each one's text: those in its row, and then the nearest in reading order."""
        near = [(other, 0) for other in layout.row_of(self.item, self.screen)]
        for offset in (way * distance for distance in range(1, MAX_OFFSET + 1) for way in (-1, 1)):
            if (other := layout.at_offset(self.item, offset, self.screen)) and not other.container:
                near.append((other, offset))
        for other, offset in near:
            for text in other.names if other.role != "field" else ():
                if len(text) <= LABEL_CHARS:
                    pattern = self.prompt.pattern_for(text)
                    yield Neighbour(text=pattern, role=other.role, id=id_stem(other.id), offset=offset), text

    def inputs_beside(self) -> Iterator[tuple[Neighbour, ...]]:
        named = [each for each, _ in self.neighbours() if self.prompt.is_just_inputs(each.text)]
        if in_row := tuple(dict.fromkeys(each for each in named if not each.offset)):
            yield in_row[:MAX_LISTED]
        yield from ((each,) for each in named)

    @cached_property
    def _patterns(self) -> list[str]:
        return [self.prompt.pattern_for(text) for text in self.item.texts if len(text) <= LABEL_CHARS]

    @cached_property
    def _is_constant(self) -> bool:
        return any(map(self.prompt.names, self.item.texts))

    @property
    def _label(self) -> tuple[str, ...]:
        named = [literal(text) for text in self.item.texts if self.prompt.names(text)]
        return tuple(named[:1] or self._patterns[:1])

    @property
    def _id(self) -> str | None:
        """None where each row has its own."""
        stem = id_stem(self.item.id)
        return stem if all(id_stem(peer.id) == stem for peer in self.peers) else None

    def _as_a_field(self) -> Iterator[Target]:
        item, stem = self.item, id_stem(self.item.id)
        yield from (self.like(id=stem, beside=beside) for beside in self.inputs_beside() if self._has_twins)
        is_alone = sum(other.role == item.role for other in self.screen.items) == 1
        if not item.names and (is_alone or (item.id and stem == item.id)):
            yield self.like(id=stem, nameless=True)  # its caption may be any text that happens to be above it
        for texts in dict.fromkeys([tuple(self._patterns[:1]), tuple(map(literal, item.texts[:1]))]):
            if texts:
                yield self.like(id=stem, texts=texts)
        captions = (each for each, text in self.neighbours() if has_letters(text) and abs(each.offset) <= 1)
        yield from (self.like(id=stem, texts=self._label if item.names else (), beside=(each,)) for each in captions)

    def _whatever_it_says(self) -> Iterator[Target]:
        stem = id_stem(self.item.id)
        yield from (self.like(id=stem, beside=beside) for beside in self.inputs_beside() if not beside[0].offset)
        if stem:
            yield self.like(id=stem)
        captions = (each for each, text in self.neighbours() if has_letters(text) and each.offset in (0, -1))
        yield from (self.like(id=stem, beside=(each,)) for each in captions if each.role == "text")
        yield self.like(id=stem, texts=self._label)

    @cached_property
    def _has_twins(self) -> bool:
        return bool(self._twins) or any(layout.are_twins(self.item, other) for other in self._out_of_view)

    @cached_property
    def _twins(self) -> list[Item]:
        return [peer for peer in self.peers if peer is not self.item and layout.are_twins(peer, self.item)]

    @cached_property
    def _out_of_view(self) -> list[Item]:
        """Its peers on the screens that the teacher scrolled through."""
        here = _surroundings(self.item, self.screen)
        return [
            other
            for screen in self.scrolled_past
            for other in screen.items
            if layout.are_peers(self.item, other)
            and (other.texts != self.item.texts or _is_elsewhere(other, screen, self.item, here))
        ]

    def _by_parts(self) -> Iterator[Target]:
        """Only if it meets them all, since one that it does not meet may follow a "not"."""
        for line, text in enumerate(self.item.texts):
            if all(self.prompt.matcher.fits(part, text, any_case=True) for part in self.prompt.parts):
                yield self.like(texts=self.prompt.parts, line=line if len(self.item.texts) > 1 else None)

    def _by_own_input(self) -> Iterator[Target]:
        texts = self.own_inputs
        line = next(n for n, text in enumerate(self.item.texts) if self.prompt.matcher.fits(texts[0], text, True))
        how = {"texts": texts, "line": line if len(self.item.texts) > 1 else None}
        others = (beside for beside in self.inputs_beside() if not {each.text for each in beside} & {*texts})
        yield from (self.like(**how, beside=beside) for beside in others if self._has_twins or not beside[0].offset)
        yield self.like(**how)

    def _by_constants(self) -> Iterator[Target]:
        item = self.item
        own = {"texts": self._label, "nameless": not item.names}
        for beside in self.inputs_beside():
            is_captioned = not item.push and not beside[0].offset and fixed_part(beside[0].text).endswith(":")
            if is_captioned:
                yield self.like(beside=beside)
            elif self._has_twins or not beside[0].offset or (self.follows_a_search and beside[0].role == "button"):
                yield self.like(**own, beside=beside)
        if self._is_constant and not self._has_twins:
            yield self.like(**own)
        for each, text in self.neighbours():
            if self.prompt.names(text) and self._has_twins:
                yield self.like(**own, beside=(each,))
            if text.endswith(":") and each.offset in (0, -1) and not item.push and self._is_asked_for(text):
                yield self.like(beside=(each,))  # "Phone:" and then a link, whatever it says
        if item.texts or item.id:
            yield from self._unnamed_by_the_prompt()

    def _is_asked_for(self, caption: str) -> bool:
        return self.prompt.names(caption) and not self._is_constant

    def _unnamed_by_the_prompt(self) -> Iterator[Target]:
        """A menu's entry or a plain button. It is replayed only while there is the same to choose from."""
        item, peers = self.item, self.peers
        if self.follows_typing and not item.push and any(map(self.prompt.is_partly_an_input, item.texts)):
            raise Untraced(A_SUGGESTION)
        options = [layout.option_texts(peer, peers, self.screen) for peer in peers]
        with_figures = [*map(_have_figures, options), *(_have_figures(other.texts) for other in self._out_of_view)]
        compares_figures = sum(with_figures) > 1 and with_figures[[peer is item for peer in peers].index(True)]
        is_just_a_figure = bool(item.texts) and has_digits(item.texts[0]) and not has_letters(item.texts[0])
        has_rivals = len(layout.peers_of(item, self.screen, any_id=True)) > 1
        if compares_figures or (has_rivals and (is_just_a_figure or self.may_hide_judgement)):
            raise Untraced(A_CHOICE)
        if any(layout.are_twins(item, other) for other in self._out_of_view if not self._twins):
            raise Untraced(A_CHOICE)
        if max(len(options), *map(len, options)) > MAX_LISTED:
            raise Untraced(A_CHOICE)
        is_named = bool(item.id) and not has_digits(item.id)
        is_plain_button = len(peers) == 1 and len(item.texts) <= 1 and not with_figures[0] and (item.push or is_named)
        among = None if is_plain_button else [[*map(self.prompt.pattern_for, texts)] for texts in options]
        own = {"id": id_stem(item.id), "texts": self._label, "nameless": not item.names}
        if not self._twins:
            yield self.like(**own, among=among)
        elif not any(_head_alike_rows(item, twin, self.screen) for twin in self._twins):
            steady = (each for each, text in self.neighbours() if has_letters(text) and not has_digits(text))
            yield from (self.like(**own, beside=(each,)) for each in steady if abs(each.offset) <= 1)


def _have_figures(texts: Sequence[str]) -> bool:
    return any(has_digits(_PLACE.sub("", text)) for text in texts)


def _surroundings(item: Item, screen: Snapshot) -> list[tuple[str, ...] | None]:
    """What the items before and after it say, as far as they are in view and scroll with it."""
    near = (layout.at_offset(item, offset, screen) for offset in (-3, -2, -1, 1, 2, 3))
    return [each.names if each and each.within[:1] == item.within[:1] else None for each in near]


def _is_elsewhere(other: Item, screen: Snapshot, item: Item, here: list[tuple[str, ...] | None]) -> bool:
    """Whether one that says the same is another, and not the item itself before a scroll."""
    pairs = zip(_surroundings(other, screen), here, strict=True)
    return other.box != item.box and bool(other.within) and any(a and b and a != b for a, b in pairs)


def _head_alike_rows(item: Item, twin: Item, screen: Snapshot) -> bool:
    """Twins in a list are in line, among texts that are built alike. A page's two menu buttons are not."""

    def has_the_same_at(offset: int) -> bool:
        one, other = (layout.at_offset(each, offset, screen) for each in (item, twin))
        if not (one and other and one.names and other.names) or (one.role, one.push) != (other.role, other.push):
            return False
        is_placed_alike = abs((one.box[1] - item.box[1]) - (other.box[1] - twin.box[1])) <= layout.height(item)
        return id_stem(one.id) == id_stem(other.id) and is_placed_alike

    return len(layout.peers_of(item, screen)) > 2 or item.texts != twin.texts or any(map(has_the_same_at, (-1, 1)))
