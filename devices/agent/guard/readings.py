"""A screen as it reads in each language that its phone may have."""

from functools import cached_property

from devices.agent.guard.languages import is_told, likeliest_language
from devices.agent.guard.meaning import Meaning
from devices.agent.guard.plain_text import id_words
from devices.agent.guard.vocabulary import Vocabulary
from devices.agent.screen import Screen


class Readings:
    def __init__(self, screen: Screen, words: Vocabulary) -> None:
        self.screen, self._words = screen, words
        self._likeliest = screen.locale if is_told(screen.locale) else likeliest_language(screen.locale)
        self.likeliest = Meaning(screen, words, self._likeliest)

    @cached_property
    def possible(self) -> list[Meaning]:
        """The likeliest first. Where the language is not told, any stop that one of them would make is made."""
        if is_told(self.screen.locale):
            return [self.likeliest]
        texts = {text for e in self.screen.listed for text in (*e.names, e.caption, e.value, *map(id_words, e.ids))}
        others = sorted(self._words.languages_with_a_say(texts) - {self._likeliest})
        return [self.likeliest, *(Meaning(self.screen, self._words, language) for language in others)]
