"""Regular expressions for texts that differ from row to row. Each is a `Wording` whose plain pieces are its source."""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from devices.routines import dates
from devices.routines.drafting.example import FEWEST_CHARS, Wording
from devices.routines.template import in_python

FIGURE = r"\d[\d.,]*"

# A minus counts with its figure, where it is no hyphen. So does all of an e-mail address.
_VARYING = re.compile(r"(?P<address>[\w.+-]+@[\w.-]*\w)|(?P<sign>(?<![\w-])[-−])?\d(?:[\d.,]*\d)?")
_HALF_OF_THE_DAY = r"(?:(?<=\d)|(?<=\d\s))(?P<half>[AaPp])(?=\.?\s?[Mm]\b)"  # the first letter of a.m. or PM
_TOKEN = re.compile(rf"{_VARYING.pattern}|{_HALF_OF_THE_DAY}|[^\W\d]+|.", re.DOTALL)
_INPUT = "\0"  # before an input's name, among the tokens


def shape_of(text: str) -> str:
    """Fits the text with any figures, dates, times and e-mail addresses in place of its own."""
    return "".join(_tokens(Wording((text,))))


def common_shape(wordings: Sequence[Wording]) -> Wording:
    """Fits each of these texts, with its own inputs. Where two of them differ, anything fits."""
    shared, *others = map(_tokens, wordings)
    for other in others:
        merged = []
        for kind, start, end, other_start, other_end in SequenceMatcher(None, shared, other, False).get_opcodes():
            merged += (
                shared[start:end] if kind == "equal" else [_either(shared[start:end], other[other_start:other_end])]
            )
        shared = merged
    return Wording(tuple(re.split(f"{_INPUT}(.*?){_INPUT}", "".join(shared))))


def whole(*parts: Wording | str) -> Wording:
    """Fits a text that is these parts, and no more."""
    pieces = ["^"]
    for part in (*parts, "$"):
        first, *rest = (part,) if isinstance(part, str) else part.pieces
        pieces[-1:] = pieces[-1] + first, *rest
    return Wording(tuple(pieces))


def round_the_input(wording: Wording, value: str) -> Wording | None:
    """Fits the first input where it stands so, and not a namesake with more words: "12. Ann" and not "12. Ann Lee".

    It keeps the signs beside the input, and none of the words, which may be the record's.
    """
    before, name, after = wording.pieces[:3]
    left, right = _edge(r"(?:[\W\d]|\S+@\S+)*$", before), _edge(r"^(?:\S+@\S+|[\W\d])*", after)
    start = "^" if left == before else ""
    end = "$" if right == after and len(wording.names) == 1 else ""
    if len(value) < FEWEST_CHARS and not (left + right).strip():  # "1" is everywhere
        left = _edge(r"\w+ $", before)
        if not left:
            return None
    return Wording((start + shape_of(left), name, shape_of(right) + end))


def after_its_label(text: str) -> Wording | None:
    """For a value that stands after its own label, as in "Total: 12"."""
    label = re.match(r"[^\W\d][^\d:]{0,40}: ?(?=\S)", text)
    return whole(shape_of(label[0]), "(.+)") if label else None


def filled(pattern: Wording, values: Mapping[str, str]) -> str:
    return pattern.filled({name: re.escape(values[name]) for name in pattern.names})


def source(pattern: Wording, parameters: Mapping[str, str]) -> str:
    parts = [
        f"re.escape({parameters[piece]})" if place % 2 else _literal(piece)
        for place, piece in enumerate(pattern.pieces)
        if piece
    ]
    return " + ".join(parts)


def _literal(pattern: str) -> str:
    is_raw = "\\" in pattern and pattern.isprintable() and '"' not in pattern
    return f'r"{pattern}"' if is_raw else in_python(pattern)


def _edge(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[0] if found else ""


def _tokens(wording: Wording) -> list[str]:
    tokens = []
    for place, piece in enumerate(wording.pieces):
        if place % 2:
            tokens.append(f"{_INPUT}{piece}{_INPUT}")
        else:
            tokens += map(_as_pattern, _TOKEN.finditer(piece))
    return tokens


def _as_pattern(token: re.Match[str]) -> str:
    if token["address"]:
        return r"\S+@\S+"
    if token["half"]:
        return "[AaPp]"
    if _VARYING.fullmatch(token[0]):
        is_signed = token["sign"] or token.string[max(0, token.start() - 1) : token.start()] in ("", " ")
        return f"{token['sign'] or '-'}?{FIGURE}" if is_signed else FIGURE
    if _is_part_of_a_date(token[0].casefold(), token.string.casefold()):
        return r"\w+"
    return re.sub(r"([][\\.^$*+?{}|()])", r"\\\1", token[0])


def _is_part_of_a_date(word: str, text: str) -> bool:
    """Whether it is a month beside a figure, or a weekday beside both. Many short words are some language's weekday."""
    if not re.search(r"\d", text):
        return False
    if dates.month_in([word], None):
        return True
    return dates.are_weekdays([word], None) and any(dates.month_in([each], None) for each in re.findall(r"\w+", text))


def _either(one: list[str], other: list[str]) -> str:
    is_one_word = bool(one and other) and not {" ", ".*"} & {*one, *other}
    return r"\S+" if is_one_word else ".*"
