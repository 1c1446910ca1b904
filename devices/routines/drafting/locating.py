"""Choosing how a draft finds an element: the best locator that means just that one in every example.

A locator may rest on an input, on the app's own words and ids, and on how things are laid out. It may not rest on
anything that belongs to the example's record.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import NamedTuple

from devices.agent.screen import Element
from devices.routines.arrangement import are_level, is_inside
from devices.routines.calls import Locator, LocatorRole, Relation
from devices.routines.drafting import patterns
from devices.routines.drafting.example import Example, Wording, only
from devices.routines.errors import Unsure
from devices.routines.page import Page, Use, holds_a_value, is_same_link, names_of
from devices.routines.template import in_python
from devices.routines.texts import folded

LABEL_WORDS = 6  # more is prose, or a record's title
MOST_COUNTED = 4  # controls, from a label to one that has no name
NEIGHBOURS = 12  # before an element, among which its label is looked for

_DIRECTIONS: tuple[Relation, ...] = ("right_of", "below", "left_of", "above")
_MADE_UP_ID = re.compile(r"\d|^[:_]|[a-z]{2}[A-Z]{2}|[A-Z]{2}[a-z][A-Z]")


@dataclass(frozen=True)
class Find:
    """A locator in which inputs stand for their values."""

    text: Wording | None = None
    role: LocatorRole | None = None
    id: str | None = None
    contains: Wording | None = None
    matches: Wording | None = None
    enabled: bool | None = None
    relations: tuple[tuple[Relation, "Find"], ...] = ()
    nth: int | None = None
    loosely: "Find | None" = field(default=None, compare=False)  # also finds its record if that is worded otherwise

    def at(self, relation: Relation, anchor: "Find") -> "Find":
        return replace(self, relations=(*self.relations, (relation, anchor)))

    @property
    def by_input(self) -> "Find | None":
        """The part of it that an input chooses."""
        if any(each and each.names for each in (self.text, self.contains, self.matches)):
            return replace(self, relations=(), nth=None)
        return next(filter(None, (anchor.by_input for _, anchor in self.relations)), None)

    @property
    def inputs(self) -> set[str]:
        own = {name for each in (self.text, self.contains, self.matches) if each for name in each.names}
        return own.union(*(anchor.inputs for _, anchor in self.relations))

    def filled(self, values: Mapping[str, str]) -> Locator:
        return Locator(
            text=self.text and self.text.filled(values),
            role=self.role,
            id=self.id,
            contains=self.contains and self.contains.filled(values),
            matches=self.matches and patterns.filled(self.matches, values),
            enabled=self.enabled,
            relations=tuple((relation, anchor.filled(values)) for relation, anchor in self.relations),
            nth=self.nth,
        )

    def source(self, parameters: Mapping[str, str]) -> str:
        given = {
            "": self.text and self.text.source(parameters),
            "role=": self.role and in_python(self.role),
            "id=": self.id and in_python(self.id),
            "contains=": self.contains and self.contains.source(parameters),
            "matches=": self.matches and patterns.source(self.matches, parameters),
            "enabled=": "True" if self.enabled else None,
        }
        written = f"find({', '.join(name + value for name, value in given.items() if value)})"
        written += "".join(f".{relation}({anchor.source(parameters)})" for relation, anchor in self.relations)
        return written + ("" if self.nth is None else f".nth({self.nth})")


class Sighting(NamedTuple):
    """An element in one example."""

    example: Example
    page: Page
    element: Element


def fixed(text: str) -> Wording:
    return Wording((text,))


def role_of(element: Element) -> LocatorRole | None:
    if element.is_drop_down:
        return "dropdown"
    if element.role == "text":
        return "heading" if element.is_heading else "text"
    return element.role if element.role in ("button", "field", "switch", "slider") else None


def means(find: Find, seen: Sighting, use: Use) -> bool:
    with suppress(Unsure, ValueError):
        found = seen.page.one(find.filled(seen.example.inputs), use)
        is_its_words = use == "tap" and found.is_part and _control_of(found, seen.page) is seen.element
        is_its_title = use == "tap" and seen.page.is_picture_of(seen.element, found)
        is_its_twin = use == "tap" and is_same_link(found, seen.element)
        return found.path == seen.element.path or is_its_words or is_its_title or is_its_twin
    return False


class Locating:
    """`keys` are the inputs that may name a record. Sums and dates do not: a screen writes them in its own way."""

    def __init__(self, keys: set[str]) -> None:
        self.keys = keys

    def best(
        self, sightings: Sequence[Sighting], use: Use, matched: Set[str] = frozenset(), commits: bool = False
    ) -> Find | None:
        """`matched` are the inputs whose record the job has already opened."""
        candidates = (each for seen in sightings for each in self._candidates(seen, use, matched, commits))
        return next((each for each in candidates if all(means(each, seen, use) for seen in sightings)), None)

    def all_that_fit(self, seen: Sighting, use: Use) -> Iterator[Find]:
        return (each for each in self._candidates(seen, use, frozenset(), False) if means(each, seen, use))

    def like(self, seen: Sighting) -> Iterator[Find]:
        """Ways to find an element together with those like it in the other rows."""
        if heading := self._heading_over(seen):
            yield Find().at("column", heading)
            yield Find(role=role_of(seen.element)).at("column", heading)
        yield from self._by_id(seen)

    def by_inputs(self, seen: Sighting, among: set[str]) -> Iterator[Find]:
        """Ways to find an element by an input that it shows, as one of its names or as a part of one."""
        wordings = [seen.example.wording_of(name, among) for name in names_of(seen.element)]
        for wording in sorted((each for each in wordings if each.names), key=lambda each: len(each.rest)):
            name = wording.names[0]
            if not wording.rest:
                yield Find(text=wording)
                continue
            loosely = Find(contains=only(name), role=role_of(seen.element))
            if self._is_the_apps(wording, seen):
                yield Find(text=wording, loosely=loosely)
            if pattern := patterns.round_the_input(wording, seen.example.inputs[name]):
                yield Find(matches=pattern, loosely=loosely)
            if not any(map(str.isdigit, wording.rest)):  # only its words may tell "Edit Ann" from "Remove Ann"
                yield Find(text=wording, loosely=loosely)

    def by_own_words(self, seen: Sighting) -> Iterator[Find]:
        """Ways to find an element by what the app itself calls it."""
        names = [name for name in names_of(seen.element) if not seen.example.wording_of(name, self.keys).names]
        labels = [name for name in names if len(name.split()) <= 2 * LABEL_WORDS and name != seen.element.value]
        for name in sorted(labels, key=lambda name: any(map(str.isdigit, name))):
            if not any(map(str.isdigit, name)) or seen.example.says(name):
                yield from self._narrowed(Find(text=fixed(name)), seen)
        yield from self._by_id(seen)
        for name in labels:
            if any(map(str.isdigit, name)) and any(map(str.isalpha, name)):  # a count in it will change
                yield from self._narrowed(Find(matches=patterns.whole(patterns.shape_of(name))), seen)

    def _candidates(self, seen: Sighting, use: Use, matched: Set[str], commits: bool) -> Iterator[Find]:
        element, page = seen.element, seen.page
        is_in_a_list = page.is_one_of_many(element)
        if use not in ("read", "type"):
            for each in (element, *(part for part in page.inside(element.path) if part.is_part)):
                ways = [self._set_apart(find, seen) for find in self.by_inputs(seen._replace(element=each), self.keys)]
                yield from filter(None, chain.from_iterable(zip_longest(*ways)))  # the plainest of each comes first
        # On a record's own page, its name only happens to stand near a control.
        is_on_its_page = not (self._is_in_a_table(seen) or is_in_a_list)
        anchors = list(self._row_anchors(seen, self.keys - matched if is_on_its_page else self.keys))
        for anchor in anchors:
            yield from self._within_a_row(seen, use, anchor, commits)
        if anchors and is_in_a_list:  # it belongs to the row's record, so nothing may find it without that
            return
        is_data = (use == "read" and not holds_a_value(element)) or self._is_a_records(seen)
        own = list(self._by_id(seen) if is_data else self.by_own_words(seen))
        yield from own
        any_of_its_sort = Find(role=role_of(element)) if use != "read" else Find()
        yield from self._by_neighbours(seen, own[:3] if commits and own else [*own[:3], any_of_its_sort])
        if not is_data and not is_in_a_list:
            yield from (replace(find, nth=place) for find in own for place in (0, -1))
        following = page.elements[page.elements.index(element) + 1 :][:NEIGHBOURS]  # a figure may stand over its label
        yield from (
            any_of_its_sort.at(*each)
            for each in self._labels_among(seen, following, ("left_of", "above"))
            if not commits
        )
        if use == "read" and is_data and (form := _by_its_form(element)):
            yield form
        if use != "read" and not (own or is_in_a_list):
            yield from self._by_counting(seen)

    def _by_counting(self, seen: Sighting) -> Iterator[Find]:
        """For a nameless control among others, as in a toolbar: its place, counted from the nearest words."""
        elements, of_its_sort = seen.page.elements, Find(role=role_of(seen.element))
        place = elements.index(seen.element)
        sides: list[tuple[Relation, list[Element], range]] = [
            ("after", elements[:place][::-1], range(MOST_COUNTED)),
            ("before", elements[place + 1 :], range(-1, -1 - MOST_COUNTED, -1)),
        ]
        for relation, near, counts in sides:
            anchors = (self._as_anchor(seen._replace(element=each)) for each in near[:MOST_COUNTED])
            for anchor in filter(None, anchors):
                yield from (replace(of_its_sort.at(relation, anchor), nth=count) for count in counts)

    def _narrowed(self, find: Find, seen: Sighting) -> Iterator[Find]:
        """A link may say the same as a heading, so a control always comes with its role."""
        if not seen.element.is_control or seen.element.role == "button":
            yield find
        yield replace(find, role=role_of(seen.element))

    def _by_id(self, seen: Sighting) -> Iterator[Find]:
        own = [each for each in seen.element.ids if not _MADE_UP_ID.search(each) and len(each) <= 100]
        plain = folded(" ".join(seen.example.inputs.values())).casefold().split()
        return (Find(id=each) for each in own if not any(word in plain for word in re.split(r"[\W_]", each.casefold())))

    def _set_apart(self, find: Find, seen: Sighting) -> Iterator[Find]:
        """A page may show its record's name in several places, such as a heading, a filter and the list."""
        if heading := self._heading_over(seen):
            yield find.at("column", heading) if self._has_rivals(find, seen) else find
        yield find
        yield replace(find, role=role_of(seen.element))
        yield from (replace(find, id=each.id) for each in self._by_id(seen))
        for relation, label in self._labels_near(seen):
            yield find.at(relation, label)
        if seen.page.is_one_of_many(seen.element):  # its row may name it twice
            yield from (replace(find.at("row", find), nth=place) for place in (0, -1))

    def _has_rivals(self, find: Find, seen: Sighting) -> bool:
        """Whether another column could hold the same words: a number is in many."""
        return not any(map(str.isalpha, "".join(seen.example.inputs[name] for name in find.inputs)))

    def _row_anchors(self, seen: Sighting, keys: set[str]) -> Iterator[Find]:
        page, element = seen.page, seen.element
        row = page.row_of(element)
        if not page.is_one_of_many(element):  # a lone search result, or rows that only their height groups
            level = [each for each in page.elements if are_level(each.bounds, element.bounds)]
            row = [] if holds_a_value(element) else [each for each in (*row, *level) if not each.is_heading]
        others = (each for each in row if each is not element and not holds_a_value(each))
        finds = [
            find
            for each in others
            for own in self.by_inputs(seen._replace(element=each), keys)
            for find in self._set_apart(own, seen._replace(element=each))
        ]
        yield from sorted(dict.fromkeys(finds), key=lambda find: find.text is None or bool(find.text.rest))[:12]

    def _within_a_row(self, seen: Sighting, use: Use, anchor: Find, commits: bool) -> Iterator[Find]:
        """Words are the app's if they are on a button or in another row too. A link's may be the record's title."""
        element, page = seen.element, seen.page
        own = list(self.by_own_words(seen)) if use != "read" else []
        row = page.row_of(element)
        repeated = Counter(name for each in page.elements if not each.is_part for name in each.names)
        is_labelled = commits or element.is_push_button or element.is_pop_up or element.role != "button"
        sure = [f for f in own if is_labelled or (f.text and repeated[f.text.rest] > 1)]
        of_its_sort, heading = Find(role=role_of(element)), self._heading_over(seen)
        in_column = [of_its_sort.at("column", heading)] if heading else []
        if heading and use == "read":
            in_column.insert(0, Find().at("column", heading))
        yield from (find.at("row", anchor) for find in (*sure, *self._by_id(seen), *in_column, of_its_sort))
        if use == "read" and (pattern := patterns.after_its_label(element.label)):
            yield Find(matches=pattern).at("row", anchor)
        for relation, label in self._labels_in_its_row(seen, repeated):
            yield (Find() if use == "read" else of_its_sort).at(relation, label.at("row", anchor))
        if use == "read" and (form := _by_its_form(element)):
            yield form.at("row", anchor)
        links = [each for each in row if each.role == "button"]
        if use == "tap" and links[:1] == [element] and not commits:  # a row's first link opens it
            yield from (replace(find.at("row", anchor), nth=0) for find in (*in_column, of_its_sort))
        if len(element.label.split()) <= 2:
            yield from (find.at("row", anchor) for find in own)
        if not commits:
            yield from (of_its_sort.at(relation, anchor) for relation in _DIRECTIONS)

    def _labels_in_its_row(self, seen: Sighting, repeated: Counter[str]) -> Iterator[tuple[Relation, Find]]:
        """A card, or a table that is stacked for a narrow screen, has each value's label just before it."""
        before = [each for each in seen.page.row_of(seen.element) if each.path < seen.element.path and each.names]
        for label in before[-1:]:
            shares_its_cell = label.cell is not None and label.cell == seen.element.cell
            if shares_its_cell or label.is_heading or label.label.endswith(":") or repeated[label.label] > 1:
                finds = self.by_own_words(seen._replace(element=label))
                yield from ((relation, find) for find in finds for relation in ("right_of", "below"))

    def _is_in_a_table(self, seen: Sighting) -> bool:
        cell = seen.element.cell
        return cell is not None and seen.page.has_columns_in(cell.table) and not seen.element.is_heading

    def _is_a_records(self, seen: Sighting) -> bool:
        """Whether its words are a record's: a link in a table's row, which neither another row nor the prompt has."""
        element, page = seen.element, seen.page
        if not self._is_in_a_table(seen) or element.role != "button" or element.is_push_button or element.is_pop_up:
            return False
        is_common = sum(each.names == element.names for each in page.elements) > 1
        return not is_common and not any(map(seen.example.says, element.names)) and self._heading_over(seen) is not None

    def _heading_over(self, seen: Sighting) -> Find | None:
        if cell := seen.element.cell:
            for each in seen.page.elements:
                is_over_it = each.cell and each.cell._replace(row=cell.row) == cell and each.cell.row < cell.row
                if is_over_it and each.is_heading and each.names:
                    return self._as_anchor(seen._replace(element=each))
        return None

    def _as_anchor(self, seen: Sighting) -> Find | None:
        own = [find for find in self.by_own_words(seen) if find.id is None]
        own += [replace(find, role="heading") for find in own if seen.element.is_heading]
        return next((find for find in own if means(find, seen, "anchor")), None)

    def _labels_near(self, seen: Sighting) -> Iterator[tuple[Relation, Find]]:
        """The app's own words beside an element: first those just before it, then its section's heading."""
        elements = seen.page.elements
        place = elements.index(seen.element)
        yield from self._labels_among(seen, elements[max(0, place - NEIGHBOURS) : place][::-1], ("right_of", "below"))
        for heading in (each for each in elements[:place][::-1] if each.is_heading and each.cell is None):
            if anchor := self._as_anchor(seen._replace(element=heading)):
                yield "after", anchor
                break

    def _labels_among(
        self, seen: Sighting, near: list[Element], relations: tuple[Relation, ...]
    ) -> Iterator[tuple[Relation, Find]]:
        """A label is short, and has no figure. The record's own name will do too, as a title over its details."""
        apart = (e for e in near if not (is_inside(seen.element, e.path) or is_inside(e, seen.element.path)))
        labels = [seen._replace(element=each) for each in apart if each.names][:3]
        for label in sorted(labels, key=lambda each: not (each.element.is_heading or each.element.label.endswith(":"))):
            words = label.element.label
            is_short = len(words.split()) <= LABEL_WORDS and not any(map(str.isdigit, words))
            if is_short and (anchor := self._as_anchor(label)):
                yield from ((relation, anchor) for relation in relations)
        for label in labels:
            titles = (replace(find, role=role_of(label.element)) for find in self.by_inputs(label, self.keys))
            if anchor := next((find for find in titles if means(find, label, "anchor")), None):
                yield from ((relation, anchor) for relation in relations)

    def _by_neighbours(self, seen: Sighting, finds: list[Find]) -> Iterator[Find]:
        near = list(self._labels_near(seen))
        if heading := self._heading_over(seen):
            near.append(("column", heading))
        yield from (find.at(relation, anchor) for find in finds for relation, anchor in near)

    def _is_the_apps(self, wording: Wording, seen: Sighting) -> bool:
        """Whether the words round an input are the app's: the other rows have them too, or they are only signs."""
        if not any(map(str.isalnum, wording.rest)):
            return True
        shape = re.compile(".+".join(map(re.escape, wording.pieces[::2])))
        alike = {name for each in seen.page.elements for name in each.names if shape.fullmatch(name)}
        return len(alike) > 1


def _by_its_form(element: Element) -> Find | None:
    """For a value with no label, such as a sum, a date or an e-mail address."""
    has_a_form = re.search(r"\d|@", element.label)
    return Find(matches=patterns.whole(patterns.shape_of(element.label))) if has_a_form else None


def _control_of(part: Element, page: Page) -> Element | None:
    return next((e for e in reversed(page.elements) if e.is_control and is_inside(part, e.path)), None)
