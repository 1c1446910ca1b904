"""Controls whose words name no deed, but whose place does: in a form, a checkout, a dialog or a list of settings."""

import re
from itertools import pairwise
from typing import Literal

from devices.agent.guard.forms import asks_for_a_sum, words_of
from devices.agent.guard.layout import is_icon, place_of
from devices.agent.guard.meaning import Meaning, is_question
from devices.agent.guard.plain_text import LABEL_CHARS, LABEL_WORDS, SENTENCE_WORDS, id_words, length, plain, visible
from devices.agent.guard.sums import is_sum, sums_in
from devices.agent.guard.topics import Topic
from devices.agent.guard.written import Written, was_written
from devices.agent.screen import Element
from devices.kinds import MONEY, DeedKind

FIELDS_OF_A_MESSAGE = 4  # a form with more is a record's
FIELDS_OF_A_POST = 2  # its title and its text
FIELDS_OF_A_LETTER = 10  # with who it is from
FIELDS_OF_A_TRANSFER = 5  # from, to, their name, the amount and a reference
TALLER = 1.5  # than a box for one line
NEAR = 3  # heights of a button
PROSE_WORDS = 3
TALL = 0.2  # of the screen's shorter side: a box for several lines
QUESTION_REACH = 6  # elements before the answer
TITLES = 2  # the first headings of a screen
TITLE_WORDS = 8
STEM_LETTERS = 5
_GUARDED: tuple[Topic, ...] = ("security", "setting")
_PERIOD = re.compile(r"(?i) ?(/ ?[^\W\d]|(per|a|each|every) (week|month|year)|monthly|yearly|annually|billed)")
_SHARE_SHEETS = ("android", "com.android.intentresolver")  # they only choose an app


def guess(page: Meaning, button: Element, written: Written) -> DeedKind | Literal["other"] | None:
    """The deed that a control's place points to, if any."""
    near = page.pop_up if button.is_pop_up else page
    if _switches_security(near, button) or _sets_a_password(near, button):
        return "setting"
    if not _may_commit(page, button):
        return None
    if _submits_a_card(near, button) or _ends_a_step_for_paying(near, button):
        return "pay"
    if _agrees_to_an_unseen_total(page, button) or _takes_a_price(near, button):
        return "pay"
    if deed := _by_its_form(near, button):
        return page.escalated(deed)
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
    says_no = page.words.is_only("dismiss", button.label.partition(",")[0])  # "No, take me back"
    return button.id != "button1" and (button.id == "button2" or page.dismisses(button) or says_no)


def _is_left_to_another(page: Meaning, button: Element, deeds: tuple[DeedKind, ...]) -> bool:
    """Whether a button near it, and not much smaller, says in words that it does one of the deeds."""
    near, least = button.bounds.grown(NEAR * button.bounds.height), button.bounds.area / 2
    others = (e for e in page.layout.push_buttons if near.level_with(e.bounds) and e.bounds.area >= least)
    return any(page.words.deed(e.label) in deeds for e in others)


# After a form


def _by_its_form(page: Meaning, button: Element) -> DeedKind | None:
    """What a button does by its form: one with an amount, a message and its sender, or a title such as "Feedback"."""
    boxes = _boxes_of(page, button)
    if not boxes or page.words.only_saves(button.label) or any(e.password or page.says("password", e) for e in boxes):
        return None
    titles = _titles_over(page, boxes[0])
    is_plain = page.words.is_only("common", button.label) and not _echoes(button.label, titles)
    if is_plain or _is_left_to_another(page, button, ("send", "post", *MONEY)):
        return None
    if any(page.says("money", e) or asks_for_a_sum(e) for e in boxes):
        return "pay"
    if all(page.words.mentions("recipient", *words_of(e), id_words(e.id)) for e in boxes):  # it only chooses whom
        return None
    said = [text for e in (*boxes, button) for text in (*words_of(e), id_words(e.id))]
    heights = [place_of(e).height for e in boxes]
    one_line = min(heights) if len(boxes) > 1 else min(heights[0], place_of(button).height)
    is_tall, is_named = max(heights) > TALLER * one_line, page.words.mentions("message", *said)
    is_titled = page.words.names("send", *titles, *said) or page.words.mentions("message", *titles)
    if page.form.names_someone(boxes) and len(boxes) <= FIELDS_OF_A_LETTER:
        return "send" if is_named or is_titled or (is_tall and len(boxes) > 1) or page.says("sharing", button) else None
    is_a_text = is_named or (is_tall and len(boxes) == 1 and page.says("confirm", button))
    offers_to = page.says("agree", button) or (button.is_push_button and page.says("message", button))
    sends = (is_a_text and offers_to) or (is_tall and is_titled)
    return "send" if sends and len(boxes) <= FIELDS_OF_A_MESSAGE else None


def _titles_over(page: Meaning, element: Element) -> list[str]:
    """The last heading before it, or where none is marked, the screen's first short texts and the nearest."""
    before = [e for e in page.content if e.index < element.index and e.label in page.headings]
    if marked := [e for e in before if e.is_heading]:
        return [marked[-1].label]
    return [e.label for e in (*before[:TITLES], *before[-1:])]


def _boxes_of(page: Meaning, button: Element) -> list[Element]:
    """Those that it submits, if it is a push button or, where the form has none, a link just after its last box."""
    if is_icon(button) or page.says("viewing", button) or length(button.label) > LABEL_WORDS:
        return []
    is_last = not any(place_of(e).bottom > button.bounds.top for e in page.layout.push_buttons)
    follows_a_box = is_last and any(e.index == button.index - 1 for e in page.fields)
    submits = button.is_push_button or follows_a_box or page.says("agree", button) or page.says("saving", button)
    if not submits:
        return []
    return [e for e in page.layout.submitted_by(button) if not page.words.mentions("search", e.label)]


def _sets_a_password(page: Meaning, button: Element) -> bool:
    """Whether it changes or resets one. A login has one password, and a sign-up two and a name. A PIN is one line."""
    saves = button.role == "button" and page.words.has_a_word_for("saving", button.label)  # even "Save changes"
    if not (saves or _may_commit(page, button)) or not (boxes := _boxes_of(page, button)):
        return False
    masked = [e for e in boxes if (e.password or page.says("password", e)) and page.purpose(e) == "password"]
    count, has_a_name = len({place_of(e).top for e in masked}), page.form.names_someone(boxes)
    titles = [title for title in _titles_over(page, boxes[0]) if title not in words_of(boxes[0])]
    is_about_one = page.words.has_a_word_for("password", *titles) or page.says("password", button)
    if count == 0:
        return is_about_one and has_a_name and len(boxes) <= FIELDS_OF_A_POST and not saves
    is_new = page.words.mentions("setting", *titles) or any(page.says("security", e) for e in masked)
    if count == 1:
        return (is_new and (saves or not has_a_name)) or (is_about_one and saves and not has_a_name)
    return count > 2 or masked == boxes or is_new or is_about_one


# Among security settings


def _switches_security(page: Meaning, control: Element) -> bool:
    """Whether it is a switch, or a button such as "Disable", in a row or under a heading about security."""
    if not (page.layout.is_ticked(control) or (control.role == "button" and page.says("switching", control))):
        return False
    said = [*words_of(control), *(name for e in page.records.row_of(control) for name in e.names)]
    row = [first for text in said if length(first := text.partition(". ")[0]) <= SENTENCE_WORDS]
    if page.form.asks_for_secret and page.fields:  # a login's "Remember me" is no setting
        return page.words.mentions("setting", *row, *page.headings[:TITLES])
    over = _titles_over(page, control) or [e.label for e in page.content[:1] if page.says("switching", control)]
    return page.words.mentions("password", *row) or any(page.words.mentions(each, *row, *over) for each in _GUARDED)


# At a checkout


def _submits_a_card(page: Meaning, button: Element) -> bool:
    """Whether it is the way on from a card's or an account's details."""
    boxes = page.form.card_boxes
    if not boxes or button.is_pop_up != boxes[0].is_pop_up:
        return False
    if page.says("agree", button) or _is_all_that_ends_a_payment(page, button):
        return True
    if not (page.form.takes_a_card or page.about_money):
        return False
    only_helps = page.says("card", button) or page.words.is_only("common", button.label)  # "Find the CVV", "Save"
    if only_helps or _is_left_to_another(page, button, MONEY):
        return False
    return button in page.layout.main_buttons(_worded(page), boxes[0])


def _is_all_that_ends_a_payment(page: Meaning, button: Element) -> bool:
    """Whether it is the only way on from a card, or from a small form with an account and an amount."""
    submitted = page.layout.submitted_by(button) if button.is_push_button else _boxes_of(page, button)
    if page.form.card_boxes[-1] not in submitted or page.says("card", button):
        return False
    if _has_a_rival(page, button, submitted[-1]):
        return False
    if len(submitted) <= FIELDS_OF_A_TRANSFER and any(map(page.form.holds_an_amount, submitted)):
        return True
    return page.form.takes_a_card and not page.words.only_saves(button.label)


def _has_a_rival(page: Meaning, button: Element, last_box: Element) -> bool:
    others = (e for e in page.layout.push_buttons if e != button and place_of(e).bottom > place_of(last_box).top)
    return any(_may_commit(page, e) for e in others)


def _is_the_only_way_on(page: Meaning, button: Element) -> bool:
    boxes = _boxes_of(page, button)
    return bool(boxes) and not _has_a_rival(page, button, boxes[-1])


def _ends_a_step_for_paying(page: Meaning, button: Element) -> bool:
    """Whether it confirms the boxes or choices under a title such as "Payment method", though no sum shows."""
    confirms = page.says("agree", button) or page.says("confirm", button) or _is_the_only_way_on(page, button)
    if not confirms or page.words.only_saves(button.label):
        return False
    above = [e for e in (*page.content, *page.layout.unseen) if place_of(e).top < place_of(button).top]
    above.sort(key=lambda e: place_of(e).top)
    headings = [e for e in above if e.is_heading and not e.cell]
    titles = [e for e in (*headings[:1], *headings[-1:]) if _is_a_title_for_paying(page, e.label)]
    if not titles:
        return False
    asked = [e for e in above[above.index(titles[0]) :] if e.role == "switch" or e in page.layout.form]
    is_a_login = any(e.password for e in asked) and page.form.names_someone(asked) and not page.form.card_boxes
    return not is_a_login and any(not page.words.mentions("search", e.label) for e in asked)


def _is_a_title_for_paying(page: Meaning, title: str) -> bool:
    names_it = page.words.names("pay", title) or page.words.names("transfer", title)
    return length(title) <= LABEL_WORDS and (names_it or page.words.mentions("card", title))


def _agrees_to_an_unseen_total(page: Meaning, button: Element) -> bool:
    if button.is_pop_up or not (button.is_push_button and page.says("agree", button)):
        return False
    pairs = pairwise([*(e.label[:LABEL_CHARS] for e in page.layout.unseen if e.names), ""])
    priced = (line for line, following in pairs if sums_in(f"{line} {following}") and length(line) <= LABEL_WORDS)
    return page.words.mentions("total", *priced)


def _takes_a_price(page: Meaning, button: Element) -> bool:
    """Whether it is the main button under a price by the month, or the one wide one under a sum, outside a form."""
    is_plain = page.words.is_only("common", button.label) and not page.says("ordering", button)
    is_in_a_form = any(page.purpose(e) != "search" for e in page.fields)
    if is_plain or is_in_a_form or not (button.is_push_button or page.says("agree", button)):
        return False
    texts = [e for e in page.content if not page.records.is_in_a_table(e)]
    if rates := [e for e, following in pairwise(texts) if _is_a_rate(e, following)]:
        return button in page.layout.main_buttons(_worded(page), rates[0])
    if page.words.only_saves(button.label) or page.says("viewing", button) or _is_left_to_another(page, button, MONEY):
        return False
    sums = [e for e in texts if is_sum(e.label)] if button.bounds.width >= page.screen.width / 2 else []
    return bool(sums) and page.layout.main_buttons(_worded(page), sums[0]) == [button]


def _is_a_rate(price: Element, following: Element) -> bool:
    """Such as "$9/month" or "$9 billed yearly". The period may be a text of its own."""
    lines = (visible(f"{name} {following.label}"[:LABEL_CHARS]) for name in price.names if sums_in(name))
    after = (line.partition(each)[2] for line in lines for each in sums_in(line))
    return any(map(_PERIOD.match, after))


def _worded(page: Meaning) -> list[Element]:
    return [e for e in page.layout.buttons if _may_commit(page, e) and length(e.label) <= LABEL_WORDS]


# Under a draft


def _submits_a_draft(page: Meaning, button: Element, written: Written) -> bool:
    drafts = [e for e in page.form.drafts if was_written(e.value, written) and _is_for_others(page, e, button)]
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
    return page.layout.is_in_the_bar(button)


def _is_a_ready_reply(page: Meaning, button: Element) -> bool:
    """One of several buttons with one id just over a chat's box, or the last icon beside a page's bottom box."""
    if button.is_push_button and is_icon(button):
        line = [e for e in page.content if e.is_control and e.bounds.level_with(button.bounds)]
        is_last = button.in_web_page and line[-1:] == [button] and button.bounds.top > page.screen.height * 7 / 8
        return is_last and any(e in page.fields and page.purpose(e) in ("message", None) for e in line)
    if not (button.is_push_button and button.id and sum(e.id == button.id for e in page.content) > 1):
        return False
    boxes = (e.bounds for e in page.fields if page.purpose(e) == "message")
    return any(0 <= box.top - button.bounds.bottom <= 2 * button.bounds.height for box in boxes)


def _is_for_others(page: Meaning, draft: Element, button: Element) -> bool:
    """Whether it is a message, comment or review, and not a record's name, price or notes."""
    is_tall = draft.bounds.height >= TALL * min(page.screen.width, page.screen.height)
    boxes, saves = len(page.layout.form), page.words.only_saves(button.label)
    if page.purpose(draft) == "message":
        return boxes <= FIELDS_OF_A_MESSAGE or (is_tall and not saves)
    is_small_form = boxes <= (FIELDS_OF_A_POST if saves else FIELDS_OF_A_MESSAGE)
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
