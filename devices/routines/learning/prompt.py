"""The prompt that a job was taught with: its inputs' values, and its constants."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from devices.routines.patterns import ANYTHING, LETTER, Matcher, figures_in, has_letters, inputs_in, without_figures
from devices.routines.template import Template, literal, tidy

FEWEST_CHARS = 3  # of a value that is recognised inside a screen's longer text; "1" is everywhere
_SEARCH_LIMIT = 20_000
_EDGES = re.compile(r"^\W+|\W+$")
_PART = re.compile(
    r"\b(?:(?P<start>(?:starts?|starting|begins?|beginning) with)|(?P<end>(?:ends?|ending) (?:with|in))"
    r"|contain(?:s|ing))\W+$",
    re.IGNORECASE,
)


def splits(template: Template, prompt: str) -> Iterator[dict[str, str]]:
    """Each way in which the template gives the prompt, with shorter values first."""
    pieces, stack = template.pieces, [(1, len(template.pieces[0]), dict[str, str]())]
    if not prompt.startswith(pieces[0]):
        return
    for _ in range(_SEARCH_LIMIT):
        if not stack:
            return
        place, at, values = stack.pop()
        if place == len(pieces):
            if at == len(prompt):
                yield values
            continue
        name, after = pieces[place], pieces[place + 1]
        if name in values:
            ends = [at + len(values[name])] * prompt.startswith(values[name] + after, at)
        elif place + 2 == len(pieces):
            ends = [len(prompt) - len(after)] * (prompt.endswith(after) and len(prompt) - len(after) > at)
        else:
            ends = [at + 1 + found.start() for found in re.finditer(f"(?={re.escape(after)})", prompt[at + 1 :])][:50]
        stack += [(place + 2, end + len(after), values | {name: prompt[at:end]}) for end in reversed(ends)]


def whole(text: str) -> str:
    """A regular expression for the text, where it is no part of a longer word or number."""
    before = rf"(?<!{LETTER})" * bool(re.match(LETTER, text)) + r"(?<!\d[.,])" * text[:1].isdigit()
    after = rf"(?!{LETTER})" * bool(re.match(LETTER, text[-1:])) + r"(?![.,]\d)" * text[-1:].isdigit()
    return before + re.escape(text) + after


def with_names(text: str, values: Mapping[str, str], flags: int = 0) -> Iterator[tuple[str, str | None]]:
    """The text in pieces, each with the name of the input that it is, if any. `values` has each value's name."""
    longest_first = sorted(filter(None, values), key=len, reverse=True)
    position = 0
    for found in re.finditer("|".join(f"({whole(value)})" for value in longest_first) or "(?!)", text, flags):
        yield text[position : found.start()], None
        yield found[0], values[longest_first[(found.lastindex or 1) - 1]]
        position = found.end()
    yield text[position:], None


@dataclass(frozen=True)
class Prompt:
    template: Template
    inputs: Mapping[str, str]
    _patterns: dict[str, str] = field(default_factory=dict)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.inputs)

    @cached_property
    def _constants(self) -> str:
        return "\n".join(map(tidy, self.template.plain)).casefold()

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """A pattern for each input that the prompt calls a part of something, as in "the card ending in {digits}"."""
        patterns, pieces, rest = [], self.template.pieces, f"{{{ANYTHING}}}"
        for before, name in zip(pieces[::2], pieces[1::2], strict=False):
            if said := _PART.search(before):
                patterns.append(f"{'' if said['start'] else rest}{{{name}}}{'' if said['end'] else rest}")
        return tuple(patterns)

    def says(self, text: str) -> bool:
        """Whether the text is one of the prompt's constants."""
        bare = _EDGES.sub("", tidy(text)).casefold()
        return bool(bare) and re.search(whole(bare), self._constants) is not None

    def names(self, label: str) -> bool:
        """The same for a label, but "a" or "I" in a sentence names nothing."""
        bare = _EDGES.sub("", label)
        is_slight = len(bare) == 1 and bare.isascii() and has_letters(bare)
        return self.says(label) and not is_slight

    def mentions(self, text: str) -> bool:
        return any(len(word) > FEWEST_CHARS and self.says(word) for word in re.findall(r"[^\W\d_]+", text))

    def template_for(self, typed: str) -> str:
        """With each input's name in place of its value, to the letter."""
        values = {value: name for name, value in self.inputs.items()}
        return "".join(f"{{{name}}}" if name else literal(piece) for piece, name in with_names(typed, values))

    def accounts_for(self, template: str) -> bool:
        """Whether it is made of nothing but inputs, constants and the marks between them."""
        pieces = Template(template).plain
        if len(pieces) == 1 and pieces[0] and not _EDGES.sub("", pieces[0]):
            return tidy(pieces[0]) in self._constants
        return all(self.says(piece) or not _EDGES.sub("", piece) for piece in pieces)

    def pattern_for(self, text: str) -> str:
        """A screen's text, with inputs by name and any figure left open that the prompt does not give."""
        if text not in self._patterns:
            self._patterns[text] = self._pattern_for(text)
        return self._patterns[text]

    def _pattern_for(self, text: str) -> str:
        bare = _EDGES.sub("", text).lower()
        values = {tidy(value): name for name, value in self.inputs.items()}
        values = {
            value: name
            for value, name in values.items()
            if len(value) >= FEWEST_CHARS or value.lower() in (bare, text.lower())
        }
        pieces = with_names(text, values, re.IGNORECASE)
        pattern = "".join(f"{{{name}}}" if name else self._open_figures(piece) for piece, name in pieces)
        return pattern if self.matcher.fits(pattern, text, any_case=True) else literal(text)

    def is_partly_an_input(self, text: str) -> bool:
        return any(tidy(value).casefold() in text.casefold() for value in self.inputs.values() if len(value) > 1)

    def is_just_inputs(self, pattern: str) -> bool:
        return bool(inputs_in([pattern])) and not has_letters("".join(Template(pattern).plain))

    def _open_figures(self, text: str) -> str:
        is_given = any(self.says(text[start:end]) for start, end in figures_in(text))
        return literal(text) if is_given else without_figures(text)
