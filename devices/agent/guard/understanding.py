"""Whether a control's words are understood. Finding no deed in them means something only if they are."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from itertools import chain, groupby
from typing import NamedTuple

import wordfreq

from devices.agent.guard.languages import sample_of
from devices.agent.guard.meaning import Meaning
from devices.agent.guard.plain_text import READ_CHARS, folded, plain, script_of
from devices.agent.guard.sums import sums_in, without_sums
from devices.agent.screen import Element, Screen
from devices.agent.screen.long_texts import CUT

ONE_LANGUAGE = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "GREEK")  # scripts that say which it is
HALF, MOST = 0.5, 0.7
# Fewer letters may be a known language's by chance.
SURE_OF_A_LABEL, SURE_OF_A_SCREEN = 4, 20

STEM_LETTERS, ENDING_LETTERS = 5, 4
LONG_STEM_LETTERS = 8  # any ending may follow it
LONGEST_WORD = 40


class Letters(NamedTuple):
    everyday: int  # in words that a dictionary has
    familiar: int  # in those, and in their rarer forms
    total: int


def has_unread_text(screen: Screen) -> bool:
    """Whether a text is too long for all of it to be read. A field's contents name no deed, and count only if cut."""
    return any(_is_long(e) or e.value.endswith(CUT) for e in screen.listed)


def leans_on_the_screen(page: Meaning, element: Element) -> bool:
    """Whether the words round it could change what it does. A way out, a link and a row speak for themselves."""
    if element.role not in ("button", "switch", "slider") or element.is_drop_down or element.on_keyboard:
        return False
    if _is_long(element) or page.says("agree", element):
        return True
    return not (page.dismisses(element) or page.layout.moves_about(element) or _is_the_browsers(page, element))


def _is_long(element: Element) -> bool:
    return any(len(name) > READ_CHARS or name.endswith(CUT) for name in element.names)


def is_unread(page: Meaning, element: Element) -> bool:
    """Whether it could commit something, and nothing shows that its words are in a language that the guard reads."""
    if not any(map(str.isalpha, element.label)) or not _could_commit(page, element):
        return False
    own = _count(page, [element.label])
    rest = _count(page, (text for text in page.languages.sample if text not in element.names and plain(text) != "ok"))
    if page.says("agree", element) or element.id == "button1":  # it means what the screen says
        return own.familiar + rest.familiar < (own.total + rest.total) * HALF
    if element.id == "button2" or page.is_innocent(element) or page.words.is_only("common", element.label):
        return False
    is_all_plain = rest.everyday >= rest.total * MOST and rest.total > 0 and not _shows_money(page)
    if own.everyday >= max(0 if is_all_plain else SURE_OF_A_LABEL, own.total * MOST):
        return False
    is_borne_out = rest.everyday >= max(SURE_OF_A_SCREEN, rest.total * HALF)
    if not _is_drawn_to_act(page, element):  # its words may be a record's, such as a name
        return not is_borne_out
    is_the_phones = page.languages.has_its_own and rest.familiar >= rest.total * MOST and not _shows_money(page)
    if (is_borne_out or is_the_phones) and own.familiar >= max(SURE_OF_A_LABEL, own.total * HALF):
        return False
    if _shows_money(page):
        is_prominent = element.is_push_button or element.bounds.width >= page.screen.width / 4
        return is_prominent or not is_borne_out
    # A name or a rare word passes after a listed word, as in "Copy Xq7", or among buttons that are understood.
    first = plain(element.label).partition(" ")[0]
    if len(first) >= SURE_OF_A_LABEL and page.words.is_only("common", first):
        return False
    buttons = _count(page, sample_of(e.label for e in page.layout.buttons))
    return buttons.everyday < max(SURE_OF_A_SCREEN, buttons.total * HALF)


def _could_commit(page: Meaning, element: Element) -> bool:
    """Where money is in sight, so could a link, a row, a switch, a slider or a plain text."""
    if element.role == "field" or element.is_drop_down or element.is_address_bar or element.on_keyboard:
        return False
    if _is_the_browsers(page, element) or page.layout.is_in_the_corner(element) or page.layout.is_tab(element):
        return False
    return _is_drawn_to_act(page, element) or _shows_money(page)


def _is_the_browsers(page: Meaning, element: Element) -> bool:
    """Such as its menu, beside the address bar."""
    bars = (e for e in page.content if e.is_address_bar)
    return not element.in_web_page and any(bar.bounds.level_with(element.bounds) for bar in bars)


def _shows_money(page: Meaning) -> bool:
    return page.about_money or any(map(sums_in, page.languages.sample))


def _is_drawn_to_act(page: Meaning, element: Element) -> bool:
    return element.role == "button" and not page.layout.moves_about(element)


def _count(page: Meaning, texts: Iterable[str]) -> Letters:
    everyday = familiar = total = 0
    for text in texts:
        for script, letters in groupby(plain(without_sums(text)), script_of):
            if not script:
                continue
            word = "".join(letters)
            size = max(len(word), SURE_OF_A_LABEL) if script in ONE_LANGUAGE else len(word)
            total += size
            if _is_everyday(page, script, word):
                everyday += size
                familiar += size
            elif _is_a_rarer_form(page, script, word):
                familiar += size
    return Letters(everyday, familiar, total)


def _is_everyday(page: Meaning, script: str, word: str) -> bool:
    is_listed = any(_has_word(language, word) for language in page.languages.written_in(script))
    return is_listed or script in ONE_LANGUAGE or page.words.is_only("common", word)


def _is_a_rarer_form(page: Meaning, script: str, word: str) -> bool:
    """Languages borrow each other's words for deeds, so "Transferitu" is no mere form of "transfer"."""
    stems = [stem for language in page.languages.written_in(script) if (stem := _stem_of(language, word))]
    return bool(stems) and not (page.words.deed(*stems) or page.words.mentions("confirm", *stems))


# The everyday words of a language, from wordfreq: those that occur once in a million words or more


def _has_word(language: str, word: str) -> bool:
    """Whether a word, in plain form, is an everyday one."""
    return word in _neighbours(language, word)


def _stem_of(language: str, word: str) -> str:
    """What a rarer word shares with an everyday one: all but its ending, or the last part of a compound."""
    neighbours, size = _neighbours(language, word), min(len(word), LONGEST_WORD)
    shortest = max(STEM_LETTERS, min(size - ENDING_LETTERS, LONG_STEM_LETTERS))
    heads = (word[:end] for end in range(size, shortest - 1, -1) if any(w.startswith(word[:end]) for w in neighbours))
    tails = (word[start:] for start in range(1, size - STEM_LETTERS) if _has_word(language, word[start:]))
    return next(chain(heads, tails), "")


def _neighbours(language: str, word: str) -> list[str]:
    words = _words(language)
    place = bisect_left(words, word)
    return words[max(0, place - 1) : place + 1]


@cache
def _words(language: str) -> list[str]:
    file = wordfreq.available_languages("small").get(language)
    return sorted(folded(" ".join(chain.from_iterable(wordfreq.read_cBpack(file)))).split()) if file else []
