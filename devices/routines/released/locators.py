"""The texts, elements and checks of format 1, written as Python."""

import re
from collections.abc import Iterable, Iterator, Mapping

from devices.routines.errors import RoutineError
from devices.routines.released.definition import ANYTHING, FIGURE, VALUE, WILDCARDS, ReleasedTarget, Shown, inputs_in
from devices.routines.template import Template, in_python, literal

LONGEST_PATTERN = 800  # the library takes 1,000 characters, and inputs need some

_ANY_FIGURE = (
    r"(?:\b(?:\w*\d\w*|(?:Jan|Febr?)(?:uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Oct(?:ober)?"
    r"|(?:Sept?|Nov|Dec)(?:ember)?|(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|[AaPp]\.?[Mm])"
    r"\b[ .,:/'’-]{0,3})+"
)

# What a converted program may need above its `run`.
HELPERS = {
    "FIGURE": f'FIGURE = r"{_ANY_FIGURE}"',
    "plain": '''def plain(text: str) -> str:
    """A regular expression for just this text."""
    return re.escape(" ".join(text.split())) or "(?!)"''',
    "escaped": '''def escaped(text: str) -> str:
    """As a part of an address."""
    return "".join([chr(b) if re.match(r"[A-Za-z0-9_.~-]", chr(b)) else f"%{b:02X}" for b in text.encode()])''',
    "expect_most": """def expect_most(marks: list[Locator]):
    missing = [mark for mark in marks if not mark.exists()]
    if 2 * len(missing) >= len(marks):
        expect(missing[0])""",
    "expect_filled": """def expect_filled(fields: Locator, pattern: str):
    held = [" ".join(field.text().split()) for field in fields.all()]
    assert any([re.search(pattern, text) for text in held]), "No field holds what it should.\"""",
    "control_to": """def control_to(goal: str) -> Locator:
    ask = "Get as far as the tap for this, but do not make it. Give the exact words on its control"
    return find(str(decide(f"{ask}: {goal}")))""",
    "number": """def number(given: object) -> Decimal:
    return Decimal(str(given).strip())""",
    "yes": """def yes(given: object) -> bool:
    answers = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
    return answers[str(given).strip().lower()]""",
}


class Inexpressible(Exception):
    """The library has no way to say it."""


def has_wildcards(pattern: str) -> bool:
    return not WILDCARDS.isdisjoint(Template(pattern).names)


def said(patterns: Iterable[str]) -> str:
    return " and ".join(f"“{pattern}”" for pattern in patterns)


def words_for(target: ReleasedTarget) -> str:
    """A pattern that tells a person which element is meant."""
    name = said(target.texts) or f"the {target.role}" + (f" named {literal(target.id)}" if target.id else "")
    return f"{name} beside {said(each.text for each in target.beside)}" if target.beside else name


class LocatorWriter:
    def __init__(self, parameters: Mapping[str, str], selecting: set[str]) -> None:
        """`parameters` has each input's. Those inputs that are `selecting` a record may show in another case."""
        self._parameters, self._selecting = parameters, selecting

    def text(self, pattern: str, wrapped_in: str = "") -> str:
        """An expression for the pattern with its inputs filled in. A wildcard is an ellipsis."""
        pieces = Template(pattern).pieces
        if not inputs_in(pattern):
            return in_python("…".join(pieces[::2]))
        if len(pieces) == 3 and not any(pieces[::2]):
            return self._parameters[pieces[1]]
        filled = dict.fromkeys(WILDCARDS, "…") | {
            name: f"{{{wrapped_in}({parameter})}}" if wrapped_in else f"{{{parameter}}}"
            for name, parameter in self._parameters.items()
        }
        parts = (filled[piece] if place % 2 else literal(in_python(piece)[1:-1]) for place, piece in enumerate(pieces))
        return f'f"{"".join(parts)}"'

    def expression(self, pattern: str, any_case: bool, value: str = "(.+)") -> str:
        """A regular expression for a whole text that fits the pattern."""
        template = Template(pattern)
        figures = template.pieces[1::2].count(FIGURE)
        if 2 * sum(map(len, template.plain)) + figures * len(_ANY_FIGURE) + 4 * len(template.pieces) > LONGEST_PATTERN:
            raise Inexpressible
        filled = {name: f"{{plain({parameter})}}" for name, parameter in self._parameters.items()}
        filled |= {FIGURE: "{FIGURE}", ANYTHING: ".*", VALUE: value}
        body = "".join(filled[p] if n % 2 else _as_expression(p) for n, p in enumerate(template.pieces))
        return f'{"rf" if "{" in body else "r"}"{"(?i)" if any_case else ""}^{body}$"'

    def find(self, role: str, its_id: str | None, pattern: str = "", any_case: bool = False, matches: str = "") -> str:
        given = [] if role == "list" else [f'role="{role}"']
        if is_exact(its_id):
            given.append(f"id={in_python(str(its_id))}")
        if has_wildcards(pattern) or (any_case and self._selecting.intersection(inputs_in(pattern))):
            if matches:
                raise Inexpressible
            matches = self.expression(pattern, any_case, value=".+")
        elif pattern:
            given.insert(0, self.text(pattern))
        return f"find({', '.join([*given, f'matches={matches}'] if matches else given)})"

    def locator(self, target: ReleasedTarget, matches: str = "") -> tuple[str, list[str]]:
        """The element, and the statements that check what else was known of it.

        An anchor must be unique on its page, so only one text and one neighbour find it, and inputs go first.
        """
        texts = sorted(target.texts, key=lambda text: not inputs_in(text))
        beside = sorted(target.beside, key=lambda each: not inputs_in(each.text))
        if not (texts or beside or matches or is_exact(target.id) or target.role == "field"):
            raise Inexpressible
        if beside and not (texts or matches or is_exact(target.id)) and beside[0].role == target.role:
            # A row holds its anchor too, which is not what is meant.
            matches = self.expression(beside[0].text, target.any_case, ".+").replace("^", "^(?!", 1)[:-1] + ')"'
        found = self.find(target.role, target.id, next(iter(texts), ""), target.any_case, matches)
        anchors = [self.find(each.role, each.id, each.text, target.any_case) for each in beside]
        if beside and (inputs_in(beside[0].text) or not beside[0].offset):
            found += f".row({anchors[0]})"  # by its place, it could be the next record's
        elif beside and inputs_in(*texts):
            found += f".{'after' if beside[0].offset < 0 else 'before'}({anchors[0]})"
        elif beside:
            found += f".after({anchors[0]}).nth(0)" if beside[0].offset < 0 else f".before({anchors[0]}).nth(-1)"
        checks = [f"expect({self.find('list', None, text, target.any_case)}.row({found}))" for text in texts[1:]]
        for each, anchor in zip(beside[1:], anchors[1:], strict=True):
            checks.append(f"expect({anchor}.row({found}))" if inputs_in(each.text) else f"expect({anchor})")
        return found, [*checks, *self._line_check(target, found), *self._choices(target)]

    def _line_check(self, target: ReleasedTarget, found: str) -> Iterator[str]:
        """A row that says "Ben" and then "Ana" is not Ana's."""
        if target.role != "button" or target.push or not inputs_in(*target.texts[:1]):
            return
        wanted, why = self.expression(target.texts[0], target.any_case, value=".+"), '"That is another record\'s row."'
        if target.line is not None:
            yield f"expect({found})"
            yield f'assert re.search({wanted}, find(role="text").row({found}).nth({target.line}).text()), {why}'
        elif "matches=" not in found:  # it had one line, and `text` now gives all that it has
            yield f'assert re.search({wanted[:-2]}( |$)", {found}.text()), {why}'

    def _choices(self, target: ReleasedTarget) -> Iterator[str]:
        """A choice that the prompt does not name holds only among the same options."""
        texts = [text for option in target.among or () for text in option if text not in target.texts]
        if any(map(str.isdigit, "".join(texts))):  # a new option may be cheaper or sooner
            raise Inexpressible
        return (f"expect({self.find('list', None, text, any_case=True)})" for text in dict.fromkeys(texts) if text)

    def check(self, shown: Shown, gone: bool = False) -> Iterator[str]:
        """The statements that check it, or that ask for it to be checked."""
        try:
            yield from self._check(shown, gone)
        except Inexpressible:
            state = f"is {'on' if shown.on else 'off'}" if shown.role == "switch" else f"shows “{shown.text}”"
            unnamed = "the screen" if shown.role == "text" else f"the {shown.role}"
            thing = f"“{shown.label}”" if shown.label else unnamed
            goal = f"Check that it is {'no longer ' if gone else ''}true that {thing} {state}. If not, end the job"
            yield f"decide({self.text(goal)})"

    def _check(self, shown: Shown, gone: bool) -> Iterator[str]:
        if shown.role == "field":
            if shown.text.strip() and not gone:
                fields = self.find("field", shown.id)
                yield f"expect_filled({fields}, {self.expression(shown.text, any_case=False, value='.+')})"
        elif not (shown.text or shown.label or is_exact(shown.id)):
            raise Inexpressible
        elif shown.role == "switch" and not shown.text:
            switch, on = self.find("switch", shown.id, shown.label, any_case=True), shown.on != gone
            yield f'assert {"" if on else "not "}{switch}.is_on(), "A switch is not {"on" if on else "off"}."'
        else:
            yield f"expect({self.find(shown.role, shown.id, shown.text, True)}{', gone=True' if gone else ''})"

    def landmarks(self, marks: Iterable[str]) -> Iterator[str]:
        """Locators for those that can be expressed."""
        for mark in marks:
            role, _, name = mark.partition(" ")
            try:
                if role not in ("button", "field", "switch", "slider", "text") or not name:
                    continue
                if name.startswith("#") and is_exact(name[1:]):
                    yield self.find(role, name[1:])
                elif not name.startswith("#") and not inputs_in(name):
                    yield self.find(role, None, name)
            except (Inexpressible, RoutineError):
                continue


def is_exact(its_id: str | None) -> bool:
    return bool(its_id) and "#" not in str(its_id)


def _as_expression(text: str) -> str:
    """For a raw string. Format 1 folded an ellipsis into dots, and `matches` does not."""
    escaped = re.sub(r"[.^$*+?()\[\]|\\]", lambda found: f"\\{found[0]}", text).replace(r"\.\.\.", r"(?:\.\.\.|…)")
    return re.sub(r'["{}\x00-\x1f\x7f]', lambda found: rf"\x{ord(found[0]):02x}", escaped)
