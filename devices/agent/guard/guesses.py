"""Buttons whose words name no deed, but whose place does: at a checkout, under a draft, in a dialog, or sharing."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Literal

from devices.agent.guard.layout import is_icon
from devices.agent.guard.meaning import TITLES, Meaning, is_question
from devices.agent.guard.plain_text import LABEL_CHARS, LABEL_WORDS, id_words, length, plain, visible
from devices.agent.guard.sums import sums_in
from devices.agent.guard.written import Written, was_written
from devices.agent.screen import Element
from devices.kinds import DeedKind

FIELDS_OF_A_MESSAGE = 4  # a form with more is a record's
PROSE_WORDS = 3
TALL = 0.2  # of the screen's shorter side: a box for several lines
QUESTION_REACH = 6  # elements before the answer
TITLE_WORDS = 8
STEM_LETTERS = 5
_SHARE_SHEETS = ("android", "com.android.intentresolver")  # they only choose an app


def guess(page: Meaning, button: Element, written: Written) -> DeedKind | Literal["other"] | None:
    if not _may_commit(page, button):
        return None
    near = page.pop_up if button.is_pop_up else page
    if _submits_a_card(near, button) or _agrees_to_an_unseen_total(page, button) or _takes_a_plan(near, button):
        return "pay"
    if _is_a_ready_reply(near, button):
        return page.escalated("send")
    if _submits_a_draft(near, button, written) or _picks_an_audience(near, button):
        return page.escalated("post")
    return "other" if _confirms(near, button) else None


def _may_commit(page: Meaning, button: Element) -> bool:
    if button.role != "button" or not button.label or button.is_drop_down or button.is_address_bar:
        return False
    return not (page.is_innocent(button) or _is_a_way_out(page, button) or page.layout.is_in_the_corner(button))


def _is_a_way_out(page: Meaning, button: Element) -> bool:
    if button.id == "button1":
        return False
    label = button.label.partition(",")[0]  # "No, take me back"
    return button.id == "button2" or page.dismisses(button) or page.words.is_only("dismiss", label)


# At a checkout


def _submits_a_card(page: Meaning, button: Element) -> bool:
    """Whether it is the way on from a card's or an account's details. One such box alone may be a record's."""
    boxes = [e for e in page.layout.form if page.words.mentions("card", *e.names, e.caption, id_words(e.id))]
    if len(boxes) < (1 if page.about_money else 2) or button.is_pop_up != boxes[0].is_pop_up:
        return False
    if page.says("agree", button):
        return True
    main = page.layout.main_buttons(_worded(page), replace(boxes[0], bounds=boxes[0].whole or boxes[0].bounds))
    return button in main and not page.words.is_only("common", button.label)  # "Save" only keeps them


def _agrees_to_an_unseen_total(page: Meaning, button: Element) -> bool:
    if button.is_pop_up or not (button.is_push_button and page.says("agree", button)):
        return False
    pairs = pairwise([*(e.label[:LABEL_CHARS] for e in page.layout.unseen if e.names), ""])
    priced = (line for line, following in pairs if sums_in(f"{line} {following}") and length(line) <= LABEL_WORDS)
    return page.words.mentions("total", *priced)


def _takes_a_plan(page: Meaning, button: Element) -> bool:
    """Whether it is the main button under a price by the month or year, outside a form or a table."""
    if page.fields or not button.is_push_button or page.words.is_only("common", button.label):
        return False
    prices = [e for e in page.content if not page.records.is_in_a_table(e) and any(map(_is_a_rate, e.names))]
    return bool(prices) and button in page.layout.main_buttons(_worded(page), prices[0])


def _is_a_rate(text: str) -> bool:
    return any(re.match(r" ?/ ?[^\W\d]", visible(text).partition(each)[2]) for each in sums_in(text[:LABEL_CHARS]))


def _worded(page: Meaning) -> list[Element]:
    return [e for e in page.layout.buttons if _may_commit(page, e) and length(e.label) <= LABEL_WORDS]


# Under a draft


def _submits_a_draft(page: Meaning, button: Element, written: Written) -> bool:
    drafts = [draft for draft in page.drafts if was_written(draft.value, written) and _is_for_others(page, draft)]
    if not drafts:
        return False
    draft = drafts[-1]
    after = [e for e in _worded(page) if e.bounds.bottom > draft.bounds.top]
    if any(page.deed(e) in ("send", "post") and e.is_push_button for e in after):
        return False  # that one submits it
    if main := page.layout.main_buttons(after, draft):
        # "Preview" may be larger than "Create" beside it.
        is_beside = any(e.bounds.level_with(button.bounds) for e in main) and button in after and not is_icon(button)
        return button in main or is_beside
    screen = page.screen
    in_the_bar = button.bounds.bottom <= screen.height / 7 and button.bounds.left >= screen.width * 0.6
    return in_the_bar and not button.in_web_page and not is_icon(button)


def _is_a_ready_reply(page: Meaning, button: Element) -> bool:
    """One of several buttons with one id, just over a chat's box."""
    if not (button.is_push_button and button.id) or is_icon(button) or sum(e.id == button.id for e in page.content) < 2:
        return False
    boxes = (e.bounds for e in page.fields if page.purpose(e) == "message")
    return any(0 <= box.top - button.bounds.bottom <= 2 * button.bounds.height for box in boxes)


def _is_for_others(page: Meaning, draft: Element) -> bool:
    """Whether it is a message, comment or review, and not a record's name or price."""
    screen = page.screen
    is_tall = draft.bounds.height >= TALL * min(screen.width, screen.height)
    is_small_form = len(page.layout.form) <= FIELDS_OF_A_MESSAGE
    if page.purpose(draft) == "message":
        return is_tall or is_small_form
    return is_tall and is_small_form and length(draft.value) >= PROSE_WORDS


# On a sharing screen


def _picks_an_audience(page: Meaning, button: Element) -> bool:
    """Where no button says Send, the one that names a person or a group does it."""
    if page.screen.app in _SHARE_SHEETS:
        return False
    texts = [e for e in page.content if e.role == "text" and not e.is_address_bar]
    titles = [e for e in texts if e.is_heading][:1] or texts[:TITLES]
    title = next((e for e in titles if page.says("sharing", e) and e.bounds.top <= button.bounds.top), None)
    if title is None or page.says("viewing", button):
        return False
    return not any(e.is_push_button and page.deed(e) in ("send", "post") for e in page.layout.buttons)


# In a dialog


def _confirms(page: Meaning, button: Element) -> bool:
    """Whether it is the way on from a question, or an alert, or repeats the verb of a dialog's title."""
    place = next((place for place, e in enumerate(page.content) if e.index == button.index), 0)
    before = page.content if page.is_dialog else page.content[max(0, place - QUESTION_REACH) : place]
    if any(e.role == "field" and not e.is_address_bar for e in before):
        return False  # it saves what the fields hold
    lines = [name for e in before if page.layout.only_tells(e) for name in e.names]
    questions = list(filter(is_question, lines))
    if page.words.mentions("harmless", *questions):
        return False
    neighbours = [e for e in page.content[max(0, place - 2) : place + 3] if e.role == "button"]
    has_a_way_out = any(_is_a_way_out(page, e) for e in neighbours)
    titles = [line for line in lines[:1] if length(line) <= TITLE_WORDS]
    echoes = _echoes(button.label, [*titles, *questions])
    if not questions:
        warns = button.id == "button1" and page.is_dialog and any(length(line) > LABEL_WORDS for line in lines)
        return (echoes or warns) and has_a_way_out and (button.is_pop_up or button.id == "button1")
    if echoes or page.says("agree", button) or button.id == "button1":
        return has_a_way_out or (page.is_dialog and (button.is_pop_up or button.is_push_button))
    ways_on = [e for e in page.layout.buttons if _may_commit(page, e)]
    is_beside_it = any(page.layout.are_paired(button, e) for e in neighbours if _is_a_way_out(page, e))
    return page.is_dialog and ways_on == [button] and is_beside_it


def _echoes(label: str, lines: list[str]) -> bool:
    """Whether its first word stands in one of the lines, perhaps with another ending."""
    stem = plain(label).partition(" ")[0][:STEM_LETTERS]
    if stem.isascii():
        return len(stem) > 2 and any(f" {stem}" in f" {plain(line)}" for line in lines)
    return any(stem in plain(line) for line in lines)
