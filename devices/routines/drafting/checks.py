"""A draft's checks: that it is on the row's record, that a commit worked, and that an empty list is the right one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from devices.agent.screen import Element
from devices.routines.drafting import patterns
from devices.routines.drafting.example import Example
from devices.routines.drafting.locating import LABEL_WORDS, Find, Locating, Sighting, role_of
from devices.routines.drafting.steps import NARROWED_ROWS
from devices.routines.errors import Unsure
from devices.routines.page import Page


class Scene(NamedTuple):
    """A page in one example."""

    example: Example
    page: Page


class Check(NamedTuple):
    find: Find
    gone: bool = False
    seconds: int = 0


def shows(find: Find, scene: Scene) -> bool:
    with suppress(Unsure, ValueError):
        return bool(scene.page.all(find.filled(scene.example.inputs)))
    return False


def record_check(locating: Locating, scenes: Sequence[Scene], keys: set[str]) -> Find | None:
    """Something that names the row's record, and is no row of a list in which every record shows."""
    example, page = scenes[0]
    telling = [e for e in page.elements if e.role != "field" and not e.covered and not _is_in_a_long_list(e, page)]
    for element in sorted(telling, key=lambda each: not each.is_heading):
        for find in locating.by_inputs(Sighting(example, page, element), keys):
            find = replace(find, role="heading") if element.is_heading else find
            if all(shows(find, scene) for scene in scenes):
                return find
    return None


def landmark(locating: Locating, scenes: Sequence[Scene], besides: Find | None = None) -> Find | None:
    """Something of the app's own that these pages all have."""
    example, page = scenes[0]
    unsteady = page.all(besides.filled(example.inputs)) if besides else []
    finds = (
        find
        for e in _landmarks(page)
        if e not in unsteady
        for find in _as_landmark(locating, Sighting(example, page, e))
    )
    return next((find for find in finds if all(shows(find, scene) for scene in scenes)), None)


def arrival(locating: Locating, before: Sequence[Scene], after: Sequence[Scene]) -> Find | None:
    """Something of the app's own that a step brought onto the page."""
    example, page = after[0]
    finds = (find for e in _landmarks(page) for find in _as_landmark(locating, Sighting(example, page, e)))
    return next((find for find in finds if _came(find, before, after)), None)


def _came(find: Find, before: Sequence[Scene], after: Sequence[Scene]) -> bool:
    return all(shows(find, now) and not shows(find, was) for was, now in zip(before, after, strict=True))


def sign_of_not_found(locating: Locating, example: Example) -> Find | None:
    """The words that the teacher pointed at, on a screen that says that there is no such record."""
    pointed = filter(None, map(example.end.at, example.end.pointed))
    signs = (locating.best([Sighting(example, example.end.page, each)], "anchor") for each in pointed)
    return next(filter(None, signs), None)


def commit_checks(
    locating: Locating, before: Sequence[Scene], after: Sequence[Scene], control: Find, keys: set[str], kind: str
) -> list[Check]:
    """What the commit brought about, and would for any row. A refused form stays, so its going is a sign too."""

    def is_new(find: Find) -> bool:
        return _came(find, before, after)

    def is_gone(find: Find) -> bool:
        return _came(find, after, before)

    def once_gone(find: Find) -> list[Check]:
        steady = landmark(locating, after)
        return [*([Check(steady)] if steady else []), Check(find, gone=True)]

    example, page = after[0]
    was = before[0].page
    records = (find for each in was.elements for find in locating.by_inputs(Sighting(example, was, each), keys))
    # What else follows a deletion, such as "No results", depends on which records are left.
    if kind == "delete" and (vanished := next(filter(is_gone, records), None)):
        return once_gone(vanished)
    news = [each for each in _landmarks(page) if not was.texts.issuperset(each.names)]
    landmarks = (find for each in news for find in _as_landmark(locating, Sighting(example, page, each)))
    texts = sorted(page.elements, key=page.is_one_of_many)  # a list may show the next row's record on another page
    messages = (find for each in texts for find in _as_message(locating, Sighting(example, page, each), keys))
    control = replace(control, relations=(), nth=None)
    has_left = is_gone(control)
    # On the same page a lone new button is most often a message's Close, which a refusal has too.
    is_another_page = has_left and len(news) > 1
    if sign := next(
        filter(is_new, chain(landmarks, messages) if is_another_page else chain(messages, landmarks)), None
    ):
        return [Check(sign), Check(control, gone=True)] if has_left else [Check(sign)]
    return once_gone(control) if has_left else []


def is_narrowed(find: Find, scene: Scene) -> bool:
    """Whether the list that holds a record is as short as a search leaves it."""
    found = scene.page.all(find.filled(scene.example.inputs))
    return all(_rows_round(each, scene.page) <= NARROWED_ROWS for each in found)


def _is_in_a_long_list(element: Element, page: Page) -> bool:
    return element.is_control and not element.is_heading and _rows_round(element, page) > 1


def _rows_round(element: Element, page: Page) -> int:
    if not page.is_one_of_many(element):
        return 0
    return page.longest_list_in(element.cell.table if element.cell else page.row_path(element)[:-1])


def _landmarks(page: Page) -> list[Element]:
    """What is least likely to be a record's comes first: fields, then buttons, links and headings."""
    own = [e for e in page.elements if e.names and not e.covered and (e.is_control or e.is_heading) and not e.is_pop_up]
    own = [e for e in own if any(map(str.isalpha, e.label))]
    steady = [e for e in own if not (e.cell and page.has_columns_in(e.cell.table)) and not e.is_container]
    return sorted(steady, key=lambda e: (e.role != "field", not e.is_push_button, e.is_heading or e.cell is not None))


def _as_landmark(locating: Locating, seen: Sighting) -> Iterator[Find]:
    for find in locating.by_own_words(seen):
        if find.text and len(find.text.rest.split()) <= LABEL_WORDS:
            yield replace(find, role=role_of(seen.element))


def _as_message(locating: Locating, seen: Sighting, keys: set[str]) -> Iterator[Find]:
    """An app's word that it has saved, or the saved value itself."""
    element = seen.element
    if element.role != "text" or not element.names or element.covered:
        return
    yield from locating.by_inputs(seen, keys)
    name = element.names[0]
    is_own = not seen.example.wording_of(name).names and any(map(str.isalpha, name)) and len(name) < 100
    if is_own and not (element.cell and seen.page.has_columns_in(element.cell.table)):
        varies = any(map(str.isdigit, name)) or "@" in name
        yield from [Find(matches=patterns.whole(patterns.shape_of(name)))] if varies else locating.by_own_words(seen)
