"""What a text is about, by the words of the languages that apply to it."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from functools import cache
from pathlib import Path
from typing import Self

from devices.agent.guard.languages import ALWAYS, Languages, language_of
from devices.agent.guard.phrases import Match, Phrases
from devices.agent.guard.plain_text import length, plain, script_of
from devices.agent.guard.topics import SECRET_KINDS, TOPICS, SecretKind, Topic
from devices.kinds import DEEDS, MONEY, DeedKind

BUILT_IN = Path(__file__).with_name("words")  # one file for each language
WORDS_SETTING = "HANDRAIL_GUARD_WORDS"
MAX_FILE_BYTES = 1024 * 1024
USERS = ""  # the language of the user's own words, which apply to every screen
# A short label may be in any language, if the word is too long to be a coincidence.
STRAY_WORDS, STRAY_LETTERS, STRAY_STEM_LETTERS = 3, 5, 8

_NEVER_HARMLESS = ("agree", "dismiss", "confirm", "total", "common", "harmless")
_NEVER_STOP = ("common", "harmless", "search", "identity", "viewing", "saving")
_JOINS_TWO_VERBS = re.compile("[&+/,]")


class BadVocabulary(ValueError):
    pass


class Vocabulary:
    """Every language applies, until `in_languages` chooses."""

    def __init__(self, *files: Path) -> None:
        self._phrases = Phrases()
        self._scripts: dict[str, set[str]] = {}
        for file in sorted(BUILT_IN.glob("*.toml")):
            self._learn(file, is_users=False)
        for file in files:
            self._learn(file, is_users=True)
        self._languages: Languages | None = None
        self._read: dict[str, list[Match]] = {}

    @staticmethod
    def configured() -> "Vocabulary":
        return _load(os.environ.get(WORDS_SETTING, ""))

    def languages_of(self, locale: str, texts: Iterable[str]) -> Languages:
        return Languages(self._phrases, self._scripts, locale, texts)

    def languages_with_a_say(self, texts: Iterable[str]) -> set[str]:
        """Those in which one of the texts has a word that could lead to a stop."""
        phrases = (match.phrase for text in texts for match in self._phrases.find(text).matches)
        return {phrase.language for phrase in phrases if phrase.topic not in _NEVER_STOP} - {USERS}

    def in_languages(self, languages: Languages) -> Self:
        chosen = copy(self)
        chosen._languages, chosen._read = languages, {}
        return chosen

    def mentions(self, topic: Topic, *texts: str) -> bool:
        """A word that only names a deed counts with one that carries it out, as in "Confirm payment"."""
        for matches in map(self._matches, texts):
            for match in matches:
                if match.phrase.topic == topic and (not match.phrase.only_names or _is_confirmed(match, matches)):
                    return True
        return False

    def names(self, topic: Topic, *texts: str) -> bool:
        """In any form, as in "This will be deleted"."""
        return any(match.phrase.topic == topic for text in texts for match in self._matches(text))

    def has_a_word_for(self, topic: Topic, *texts: str) -> bool:
        """Even inside a harmless phrase, as in "Forgot password"."""
        found = (m.phrase for text in texts for m in self._phrases.find(text).matches if not m.phrase.only_names)
        return any(p.topic == topic and (not self._languages or p.language in self._languages.on_screen) for p in found)

    def deed(self, *texts: str) -> DeedKind | None:
        return next((deed for deed in DEEDS if self.mentions(deed, *texts)), None)

    def named_deed(self, *texts: str) -> DeedKind | None:
        return next((deed for deed in DEEDS if self.names(deed, *texts)), None)

    def secret_kind(self, *texts: str) -> SecretKind | None:
        """A password may be called a code, as in "Saisissez votre code secret", where the two phrases share a word."""
        kind = next((kind for kind in SECRET_KINDS if self.names(kind, *texts)), None)
        return "password" if kind == "code" and not any(map(self._names_a_code, texts)) else kind

    def _names_a_code(self, text: str) -> bool:
        """Whether it has a phrase for a code that is no part of one for a password."""
        matches = self._matches(text)
        passwords = [match for match in matches if match.phrase.topic == "password"]
        codes = [match for match in matches if match.phrase.topic == "code"]
        return any(not any(_sticks_out_of(password, code) for password in passwords) for code in codes)

    def starts_with(self, topic: Topic, text: str) -> bool:
        return any(m.phrase.topic == topic and not m.start and not m.phrase.only_names for m in self._matches(text))

    def is_only(self, topic: Topic, text: str) -> bool:
        whole = 0, len(plain(text))
        return any(m.phrase.topic == topic and (m.start, m.end) == whole for m in self._matches(text))

    def is_a_noun_for(self, deed: DeedKind, text: str) -> bool:
        """Such as "Оплата", which is "Pay" on a button and "Payment" in a title, and says no other deed."""
        if any(self.mentions(other, text) for other in DEEDS if other != deed):
            return False
        phrases = [match.phrase for match in self._matches(text) if match.phrase.topic == deed]
        verbs = [phrase for phrase in phrases if not phrase.only_names]
        return len(verbs) < len(phrases) and all("clause" in (verb.begins, verb.ends) for verb in verbs)

    def only_saves(self, text: str) -> bool:
        """Whether it keeps or changes a record, as "Add contact" does and "Add comment" or "Create payment" do not."""
        return self.mentions("saving", text) and not (self.named_deed(text) or self.mentions("message", text))

    def only_shows(self, text: str) -> bool:
        """Whether a deed's word is just the name of what is to be seen, as in "Open the bin" or "Purchase details"."""
        matches, words = self._matches(text), self._phrases.find(text).text

        def is_the_object(deed: Match, viewing: Match) -> bool:
            if deed.phrase.language != viewing.phrase.language or _covers(deed, viewing):
                return False
            spans = {*range(deed.start, deed.end), *range(viewing.start, viewing.end)}
            if not all(position in spans for position, c in enumerate(words) if c.isalpha()):
                return False
            # "Delete history" deletes, and "Open deposit" may move money.
            return viewing.phrase.only_names == (deed.phrase.topic in MONEY)

        return not _JOINS_TWO_VERBS.search(text) and any(
            is_the_object(deed, viewing)
            for viewing in matches
            if viewing.phrase.topic == "viewing"
            for deed in matches
            if deed.phrase.topic in DEEDS
        )

    def thing_ordered(self, text: str) -> str:
        """What stands beside a word such as "Order" or "Request", in plain form. Empty if that is no product."""
        words = self._phrases.find(text).text
        for phrase, start, end in self._matches(text):
            is_the_noun = phrase.topic == "order" and phrase.only_names and start == 0
            if is_the_noun or (phrase.topic == "ordering" and (start == 0 or end == len(words))):
                thing = (words[end:] if start == 0 else words[:start]).strip()
                if any(map(str.isalpha, thing)) and not self.knows(thing.partition(" ")[0]):
                    return thing
        return ""

    def knows(self, text: str) -> bool:
        """Every word of it."""
        known = {position for _, start, end in self._matches(text) for position in range(start, end)}
        return all(position in known for position, c in enumerate(self._phrases.find(text).text) if c.isalpha())

    def _learn(self, file: Path, is_users: bool) -> None:
        for heading, topic, phrases in _entries(file):
            language = heading
            if is_users:  # their everyday words make a language known, so those keep its name
                language = language_of(heading) if topic == "common" else USERS
            try:
                for phrase in phrases:
                    self._phrases.add(language, topic, phrase)
            except ValueError as error:
                raise BadVocabulary(f"{file}: [{heading}] {topic} {error}") from None
            if topic == "common" and phrases:
                letters = Counter(map(script_of, plain("".join(phrases))))
                self._scripts.setdefault(language, set()).update(filter(None, letters))

    def _matches(self, text: str) -> list[Match]:
        if self._languages is None:
            return _telling(self._phrases.find(text).matches, home=set())
        if text not in self._read:
            self._read[text] = _telling(self._applying(text, self._languages), {USERS, *self._languages.home})
        return self._read[text]

    def _applying(self, text: str, languages: Languages) -> list[Match]:
        matches = self._phrases.find(text).matches
        own = [m for m in matches if m.phrase.language == USERS or m.phrase.language in languages.on_screen]
        # English words turn up in any language, and another's show whose the label is.
        is_placed = any(m.end - m.start >= STRAY_LETTERS and m.phrase.language not in (ALWAYS, USERS) for m in own)
        if is_placed or length(self._phrases.find(text).text) > STRAY_WORDS:
            return own
        return own + [
            match
            for match in matches
            if match.end - match.start >= (STRAY_STEM_LETTERS if match.phrase.ends == "open" else STRAY_LETTERS)
            if not any(_covers(other, match) for other in own)
        ]


@cache
def _load(extra: str) -> Vocabulary:
    return Vocabulary(Path(extra)) if extra else Vocabulary()


def _entries(file: Path) -> Iterator[tuple[str, Topic, list[str]]]:
    """Each language's phrases for each topic, in a word file."""
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadVocabulary(f"{file} is larger than 1 MiB")
        languages = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadVocabulary(f"{file} cannot be read: {error.strerror}") from None
    except (UnicodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadVocabulary(f"{file} is not TOML in UTF-8: {error}") from None
    for language, topics in languages.items():
        if not isinstance(topics, dict):
            raise BadVocabulary(f"{file}: put `{language}` under a language heading, such as [en]")
        for topic, phrases in topics.items():
            if topic not in TOPICS:
                raise BadVocabulary(f"{file}: [{language}] has `{topic}`; use one of {', '.join(TOPICS)}")
            if not isinstance(phrases, list) or not all(map(_is_phrase, phrases)):
                raise BadVocabulary(f"{file}: [{language}] {topic} must be a list of words or phrases")
            yield language, topic, phrases


def _is_phrase(phrase: object) -> bool:
    return isinstance(phrase, str) and any(map(str.isalnum, phrase))


def _telling(matches: Iterable[Match], home: set[str]) -> list[Match]:
    """Drops what lies inside a harmless phrase. Another language cannot excuse a word of the phone's own."""
    matches = list(matches)
    excuses = [match for match in matches if match.phrase.topic == "harmless"]

    def is_excused(match: Match) -> bool:
        is_own = match.phrase.language in home
        return any(_covers(excuse, match) and (excuse.phrase.language in home or not is_own) for excuse in excuses)

    return [match for match in matches if match.phrase.topic in _NEVER_HARMLESS or not is_excused(match)]


def _covers(outer: Match, inner: Match) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _sticks_out_of(match: Match, other: Match) -> bool:
    """Whether it shares some letters with the other, and has more beyond it."""
    return match.start < other.end and other.start < match.end and not _covers(other, match)


def _is_confirmed(noun: Match, matches: list[Match]) -> bool:
    return any(m.phrase.topic == "confirm" and (m.end <= noun.start or noun.end <= m.start) for m in matches)
