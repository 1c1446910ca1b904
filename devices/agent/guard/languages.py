"""Which languages a screen is read in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from babel.core import get_global

from devices.agent.guard.phrases import Phrases
from devices.agent.guard.plain_text import script_of

ALWAYS = "en"  # of resource ids, and of whatever an app has not translated
UNDETERMINED = "und"  # as a tag's language
SAMPLED_TEXTS, SAMPLED_CHARS = 80, 100
# Shares of a screen's letters that lie in a language's words. Its own screens have about 0.25, and others' 0.03.
READABLE = 0.07


def language_of(tag: str) -> str:
    """ "pt-BR" is "pt", and Android's "iw" and "in" are "he" and "id"."""
    language = re.split("[-_]", tag.lower())[0]
    aliases = {**get_global("language_aliases"), "no": "nb"} if language else {}
    return str(aliases.get(language, language)).partition("_")[0]


def is_told(locale: str) -> bool:
    """Whether the tag names a language. "und-MX" names only a country."""
    return re.split("[-_]", locale.lower())[0] not in ("", UNDETERMINED)


def likeliest_language(locale: str) -> str:
    """For a tag that names none, the main one of its country."""
    return language_of(get_global("likely_subtags").get(f"{UNDETERMINED}_{locale[-2:].upper()}", ALWAYS))


def sample_of(texts: Iterable[str]) -> list[str]:
    return [text[:SAMPLED_CHARS] for text in list(dict.fromkeys(texts))[:SAMPLED_TEXTS]]


class Languages:
    def __init__(self, phrases: Phrases, scripts: Mapping[str, set[str]], locale: str, texts: Iterable[str]) -> None:
        """`scripts` has those of each language that has words."""
        self._phrases, self._scripts = phrases, scripts
        self._phone = language_of(locale) or ALWAYS
        self.sample = sample_of(texts)
        self.home = {ALWAYS, self._phone}
        self.has_its_own = self._phone in scripts.keys() - {ALWAYS}  # a known one, beside English

    @cached_property
    def on_screen(self) -> set[str]:
        """The phone's, English, every one in some other script, and whichever the screen's words point to."""
        written = {script for language in self.home for script in self._scripts.get(language, ())}
        chosen = self.home | {language for language, scripts in self._scripts.items() if not scripts <= written}
        has_kana = self._letters["HIRAGANA"] or self._letters["KATAKANA"]
        if "CJK" in written and not has_kana and "ja" not in self.home:
            chosen.discard("ja")
        for script in written:
            shares = {language: self._share(language, script) for language in self._scripts}
            best = max(shares.values())
            chosen |= {language for language, share in shares.items() if share >= max(READABLE, best * 0.7)}
        return chosen

    def written_in(self, script: str) -> list[str]:
        """Those on the screen that use this script. A phone's language that has no words may pass for its relatives."""
        likely = self.on_screen if self._phone in self._scripts else self.home
        return sorted(language for language in likely if script in self._scripts.get(language, ()))

    def _share(self, language: str, script: str) -> float:
        known = self._known[language, script]
        return sum(known.values()) / self._letters[script] if len(known) > 1 else 0

    @cached_property
    def _letters(self) -> Counter[str]:
        letters = Counter(map(script_of, "".join(self._phrases.find(text).text for text in self.sample)))
        del letters[""]
        return letters

    @cached_property
    def _known(self) -> dict[tuple[str, str], dict[tuple[int, int], int]]:
        """For a language and script, the length of its longest phrase at each place in the sample."""
        known: dict[tuple[str, str], dict[tuple[int, int], int]] = defaultdict(dict)
        for number, text in enumerate(self.sample):
            found = self._phrases.find(text)
            if found.text in ("ok", "cancel"):  # left untranslated in any language
                continue
            for phrase, start, end in found.matches:
                places = known[phrase.language, script_of(found.text[start])]
                places[number, start] = max(places.get((number, start), 0), end - start)
        return known
