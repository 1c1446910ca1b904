"""The everyday words of a language, from wordfreq: those that occur once in a million words or more."""

from bisect import bisect_left
from functools import cache
from itertools import chain

import wordfreq

from devices.agent.guard.plain_text import folded

STEM_LETTERS, ENDING_LETTERS = 5, 4
LONG_STEM_LETTERS = 8  # any ending may follow it
LONGEST_WORD = 40


def has_word(language: str, word: str) -> bool:
    """`word` is in plain form."""
    return word in _neighbours(language, word)


def stem_of(language: str, word: str) -> str:
    """What a rarer word shares with an everyday one: all but its ending, or the last part of a compound."""
    neighbours, size = _neighbours(language, word), min(len(word), LONGEST_WORD)
    shortest = max(STEM_LETTERS, min(size - ENDING_LETTERS, LONG_STEM_LETTERS))
    heads = (word[:end] for end in range(size, shortest - 1, -1) if any(w.startswith(word[:end]) for w in neighbours))
    tails = (word[start:] for start in range(1, size - STEM_LETTERS) if has_word(language, word[start:]))
    return next(chain(heads, tails), "")


def _neighbours(language: str, word: str) -> list[str]:
    words = _words(language)
    place = bisect_left(words, word)
    return words[max(0, place - 1) : place + 1]


@cache
def _words(language: str) -> list[str]:
    file = wordfreq.available_languages("small").get(language)
    return sorted(folded(" ".join(chain.from_iterable(wordfreq.read_cBpack(file)))).split()) if file else []
