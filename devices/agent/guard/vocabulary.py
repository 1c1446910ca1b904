"""The words that the guard knows: words.toml, and the user's own file."""

import os
import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, get_args

WORDS_SETTING = "HANDRAIL_GUARD_WORDS"
MAX_FILE_BYTES = 1024 * 1024

# Strictest first: when several fit, the earliest names the action.
Deed = Literal["pay", "transfer", "order", "uninstall", "delete", "permission", "post", "send"]
SecretKind = Literal["card", "code", "password"]
Clue = Literal[
    "harmless",
    "agree",
    "dismiss",
    "money",
    "identity",
    "search",
    "message",
    "captcha",
    "gesture",
    "done",
    "no",
]
Topic = Deed | SecretKind | Clue

DEEDS: tuple[Deed, ...] = get_args(Deed)
SECRET_KINDS: tuple[SecretKind, ...] = get_args(SecretKind)
TOPICS: tuple[Topic, ...] = (*DEEDS, *SECRET_KINDS, *get_args(Clue))

_CURRENCY_NAMES = "usd|eur|gbp|brl|mxn|cny|rmb|jpy|inr|chf|cad|aud|btc|dollars?|euros?|reais|pesos"
_CURRENCY = rf"(?:[$€£¥₹₩₪₽₺₫฿元円块]|(?<![a-z])(?:{_CURRENCY_NAMES})(?![a-z]))"
_NUMBER = r"\d[\d.,]{0,20}"
AMOUNT = re.compile(rf"(?:r|us)?{_CURRENCY}\s?{_NUMBER}|{_NUMBER}\s?{_CURRENCY}", re.IGNORECASE)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts where a word has no edges
_ACCENTS = re.compile("[\u0300-\u036f]")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_LETTER = rf"[^\W\d{_UNSPACED}]"


class BadVocabulary(ValueError):
    pass


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Lower-case words with single spaces: no accents, punctuation or invisible characters."""
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    kept = (c for c in text if unicodedata.category(c) != "Cf" and c not in "'’")
    text = " ".join("".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in kept).split())
    return re.sub(f"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])", "", text)


def id_words(resource_id: str) -> str:
    return _HUMP.sub(" ", resource_id)


def length(text: str) -> int:
    """Roughly in words, whatever the script."""
    text, unspaced = re.subn(f"[{_UNSPACED}]", " ", plain(text))
    return len(text.split()) + (unspaced + 2) // 3


def has_amount(text: str) -> bool:
    return bool(AMOUNT.search(unicodedata.normalize("NFKC", text)))


class Vocabulary:
    def __init__(self, *files: Path) -> None:
        phrases: dict[Topic, set[str]] = defaultdict(set)
        for file in (Path(__file__).with_name("words.toml"), *files):
            for topic, phrase in _entries(file):
                phrases[topic].add(phrase)
        self._patterns = {topic: _pattern(phrases[topic]) for topic in TOPICS}

    @staticmethod
    def configured() -> "Vocabulary":
        return _load(os.environ.get(WORDS_SETTING, ""))

    def mentions(self, topic: Topic, *texts: str) -> bool:
        return any(self._patterns[topic].search(self._telling(topic, text)) for text in texts)

    def deed(self, *texts: str) -> Deed | None:
        return next((deed for deed in DEEDS if self.mentions(deed, *texts)), None)

    def secret_kind(self, *texts: str) -> SecretKind | None:
        return next((kind for kind in SECRET_KINDS if self.mentions(kind, *texts)), None)

    def starts_with(self, topic: Topic, text: str) -> bool:
        return bool(self._patterns[topic].match(self._telling(topic, text)))

    def is_only(self, topic: Topic, text: str) -> bool:
        return bool(self._patterns[topic].fullmatch(plain(text)))

    def _telling(self, topic: Topic, text: str) -> str:
        words = plain(text)
        return words if topic in ("agree", "dismiss") else self._patterns["harmless"].sub("~", words)


@cache
def _load(extra: str) -> Vocabulary:
    return Vocabulary(Path(extra)) if extra else Vocabulary()


def _entries(file: Path) -> list[tuple[Topic, str]]:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadVocabulary(f"{file} is larger than 1 MiB")
        languages = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadVocabulary(f"{file} cannot be read: {error.strerror}") from None
    except (UnicodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadVocabulary(f"{file} is not TOML in UTF-8: {error}") from None
    entries = []
    for language, topics in languages.items():
        if not isinstance(topics, dict):
            raise BadVocabulary(f"{file}: put `{language}` under a language heading, such as [en]")
        for topic, phrases in topics.items():
            if topic not in TOPICS:
                raise BadVocabulary(f"{file}: [{language}] has `{topic}`; use one of {', '.join(TOPICS)}")
            if not isinstance(phrases, list) or not all(isinstance(p, str) and plain(p) for p in phrases):
                raise BadVocabulary(f"{file}: [{language}] {topic} must be a list of words or phrases")
            entries += [(topic, phrase) for phrase in phrases]
    return entries


def _pattern(phrases: set[str]) -> re.Pattern[str]:
    def either(chosen: list[str]) -> str:
        longest_first = sorted({plain(phrase) for phrase in chosen}, key=lambda p: (-len(p), p))
        return "|".join(map(re.escape, longest_first)) or "(?!)"

    whole = [p for p in phrases if p.startswith("=")]
    unspaced = [p for p in phrases if p not in whole and re.search(f"[{_UNSPACED}]", p)]
    spaced = [p for p in phrases if p not in whole and p not in unspaced]
    return re.compile(
        rf"^(?:{either(whole)})(?: \d+)*$|{either(unspaced)}|(?<!{_LETTER})(?:{either(spaced)})(?!{_LETTER})"
    )
