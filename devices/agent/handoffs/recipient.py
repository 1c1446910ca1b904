"""Whom a message or a transfer would go to, and what it would say, as the screen tells."""

import re
from itertools import zip_longest

from devices.agent.guard.meaning import Meaning
from devices.agent.guard.plain_text import length
from devices.agent.screen import Element

HAS_A_RECIPIENT = ("send", "post", "transfer", "call")
TITLE_BAND = 0.16  # of the screen's height
HEADER_WORDS = 10  # of a line between an address and its draft, such as the subject
_ADDRESS = re.compile(r"(^|[_\W])(to|cc|bcc|recipients?|payee)($|[_\W])", re.IGNORECASE)
_TITLE = re.compile("title|contact_?name|conversation_?name|user_?name", re.IGNORECASE)


def address_fields(page: Meaning) -> list[Element]:
    def is_address(field: Element) -> bool:
        purpose = page.purpose(field)
        is_named_so = any(page.words.is_only("recipient", name) for name in field.names or [field.caption])
        return purpose == "identity" or (purpose is None and (is_named_so or bool(_ADDRESS.search(field.id))))

    return [field for field in page.fields if is_address(field)]


def drafts(page: Meaning) -> list[Element]:
    addresses = address_fields(page)
    return [draft for draft in page.form.drafts if draft not in addresses]


def recipient(page: Meaning, kind: str) -> str | None:
    """Every address that the form shows, or a chat's title. Never a conversation's words, which anyone can write."""
    if kind not in (*HAS_A_RECIPIENT, "pay"):
        return None
    fields = address_fields(page) if kind in HAS_A_RECIPIENT else []  # a checkout's e-mail address is the payer's
    stated = _stated_addresses(page)
    if fields or stated:
        return ", ".join(dict.fromkeys(filter(None, [*stated, *(field.value for field in fields)]))) or None
    return title(page) if kind in ("send", "post") else None


def _stated_addresses(page: Meaning) -> list[str]:
    """What follows "To:" where it cannot be typed: in the same line, beside it, or in a drop-down of that name."""
    screen, found = page.screen, []
    if not any(e.in_web_page for e in screen.content) and title(page) and drafts(page):
        return []  # an app's chat, in which such a line is somebody's message
    for element, following in zip_longest(page.content, page.content[1:]):
        if element.is_drop_down and _says_to(page, element.label):
            found.append(element.value)
        if element.role != "text" or element.covered or not _is_part_of_the_form(page, element):
            continue
        label, _, rest = element.label.replace("：", ":").partition(":")
        if not _says_to(page, label):
            continue
        if rest:
            found.append(rest.strip())
        elif following and following.role in ("text", "button") and _is_just_after(following, element):
            found.append(following.value or following.label)
    return found


def _says_to(page: Meaning, label: str) -> bool:
    return page.words.is_only("recipient", label)


def _is_just_after(value: Element, label: Element) -> bool:
    is_under = 0 <= value.bounds.top - label.bounds.bottom <= label.bounds.height
    return value.bounds.level_with(label.bounds) or is_under


def _is_part_of_the_form(page: Meaning, line: Element) -> bool:
    """Whether a line is no part of a conversation, which scrolls apart, is a list, or has more before the draft."""
    for draft in drafts(page)[:1]:
        between = [e for e in page.content if line.index < e.index < draft.index and e.role == "text"]
        is_apart = not set(line.within) <= set(draft.within)
        is_an_item = line.cell is not None and (draft.cell is None or draft.cell.table != line.cell.table)
        if is_apart or is_an_item or line.index > draft.index or any(length(e.label) > HEADER_WORDS for e in between):
            return False
    return True


def title(page: Meaning) -> str | None:
    """The title in the app's own bar. A web page has none: its first line could be anything."""
    screen = page.screen
    header = [
        element
        for element in screen.content
        if element.bounds.bottom <= screen.height * TITLE_BAND
        and element.role in ("text", "button")
        and not (element.is_address_bar or element.in_web_page)
        and not any(screen.elements[index].role == "list" for index in element.within)
    ]
    # An icon's description is no title, and an icon is about as wide as it is high.
    wide = [e for e in header if e.role == "text" or e.bounds.width > 2 * e.bounds.height]
    titled = [e for e in header if any(map(_TITLE.search, e.ids))]
    names = (name for element in titled + wide for name in element.names)
    return next((name for name in names if not page.words.is_only("dismiss", name)), None)
