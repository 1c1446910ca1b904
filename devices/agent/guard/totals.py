"""The total that a screen asks to be paid, as against one that a record holds."""

import re

from devices.agent.guard.plain_text import LABEL_WORDS, length
from devices.agent.guard.records import Records
from devices.agent.guard.sums import sums_in, without_sums
from devices.agent.guard.vocabulary import Vocabulary
from devices.agent.screen import Element

_PRICE_WITH_NO_CURRENCY = re.compile(r"\d[.,٫٬]\d{2,3}(?![.,]?\d)")


def total_among(elements: list[Element], words: Vocabulary, records: Records) -> Element | None:
    """The first "Total" with a price in it, beside it or just after it."""
    for number, element in enumerate(elements):
        short = [name for name in element.names if length(without_sums(name)) <= LABEL_WORDS]
        labels = [name for name in short if words.mentions("total", name)]
        if not labels or any(label in peer.names for peer in records.peers_of(element) or () for label in labels):
            continue  # a list of orders has a total in each
        if any(_shows_a_price(near, records) for near in elements[max(0, number - 1) : number + 3]):
            return element
    return None


def _shows_a_price(element: Element, records: Records) -> bool:
    """A bare number is none in a record's row, or in a field that can be edited."""
    if any(map(sums_in, (*element.names, element.value))):
        return True
    is_editable = element.role == "field" and not element.read_only
    texts = element.names if is_editable else (*element.names, element.value)
    return any(map(_PRICE_WITH_NO_CURRENCY.search, texts)) and records.peers_of(element) is None
