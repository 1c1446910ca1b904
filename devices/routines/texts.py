"""Comparing the words of a screen with those of a program. A result keeps its characters: only matching folds them."""

import re
import unicodedata
from functools import lru_cache

# Direction marks, soft hyphens and the like. Joiners stay, since some scripts and emoji are spelt with them.
_INVISIBLE = dict.fromkeys(
    [0xAD, 0x61C, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF]
)
# A letter or digit of a script that puts spaces between its words.
_LETTER = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"


def visible(text: str) -> str:
    """The text as a person sees it: without invisible marks, and with single spaces."""
    return " ".join(text.translate(_INVISIBLE).split())


def folded(text: str) -> str:
    """Equal for texts that look the same."""
    return " ".join(text.split()) if text.isascii() else visible(unicodedata.normalize("NFKC", text))


def plain_digits(text: str) -> str:
    """With the digits of any script as 0 to 9. Raised digits and fractions are not digits."""
    return re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)


@lru_cache(maxsize=256)
def as_whole_words(words: str) -> re.Pattern[str]:
    """Finds these words, but not inside a longer word, figure or address: 23 is not in 123, 23.5 or A-23."""
    starts = rf"(?<!{_LETTER})(?<!{_LETTER}[-.,'’@_])" if re.match(_LETTER, words[:1]) else ""
    ends = rf"(?!{_LETTER})(?![-.,'’@_]{_LETTER})" if re.match(_LETTER, words[-1:]) else ""
    return re.compile(starts + re.escape(words) + ends)
