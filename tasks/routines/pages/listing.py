"""A program as people read it: its coloured lines, how two differ, and what it does in plain words."""

from difflib import SequenceMatcher
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe
from django.utils.text import get_text_list
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from devices.routines.program import CommitCall, Program

CONTEXT_LINES = 3

INPUT_WORDS = {"str": "text", "int": "a whole number", "Decimal": "a number", "bool": "yes or no", "date": "a date"}
RESULT_WORDS = {"text": "text", "number": "a number", "date": "a date", "boolean": "yes or no", "list": "a list"}
_DEEDS = {
    "save": "Saves a change",
    "pay": "Pays",
    "transfer": "Transfers money",
    "order": "Places an order",
    "delete": "Deletes something",
    "uninstall": "Uninstalls an app",
    "install": "Installs an app",
    "setting": "Changes a setting",
    "permission": "Grants a permission",
    "call": "Makes a call",
    "post": "Posts in public",
    "send": "Sends a message",
}
_FACTS = {"amount": "the amount", "recipient": "whom it is for", "text": "the text"}


def coloured_lines(source: str) -> list[SafeString]:
    """One for each line, as Python counts them. Pygments escapes the text."""
    html = highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    return [mark_safe(line) for line in html.removesuffix("\n").split("\n")]


class DiffLine(NamedTuple):
    change: str  # same, removed or added
    number: int  # in the older program if it was removed, and otherwise in the newer
    code: SafeString


def differences(older: str, newer: str) -> list[list[DiffLine]]:
    """Each changed passage, with a few lines around it."""
    old, new = coloured_lines(older), coloured_lines(newer)
    passages = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(CONTEXT_LINES):
        lines: list[DiffLine] = []
        for change, old_from, old_to, new_from, new_to in group:
            if change != "equal":
                lines += [DiffLine("removed", place + 1, old[place]) for place in range(old_from, old_to)]
            kind = "same" if change == "equal" else "added"
            lines += [DiffLine(kind, place + 1, new[place]) for place in range(new_from, new_to)]
        passages.append(lines)
    return passages


class Summary(NamedTuple):
    takes: list[tuple[str, str]]
    brings_back: list[tuple[str, str]]
    commits: list[tuple[int, str]]
    decisions: list[int]


def summary_of(program: Program) -> Summary:
    return Summary(
        [(each.name, INPUT_WORDS[each.type] + (", or blank" if each.is_optional else "")) for each in program.inputs],
        [(name, RESULT_WORDS[kind]) for name, kind in program.results],
        [(commit.line, _in_words(commit)) for commit in program.commits],
        list(program.decisions),
    )


def _in_words(commit: CommitCall) -> str:
    deed = _DEEDS.get(commit.kind, "Does something that cannot be undone")
    if commit.control:
        deed += f" with “{commit.control}”"
    if commit.may_repeat:
        deed += ", perhaps several times in a run"
    if commit.kind == "save":
        return f"{deed}. It needs approval only if the guard finds it sensitive."
    facts = get_text_list([_FACTS[fact] for fact in commit.facts], "and")
    return f"{deed}. It needs approval" + (f", which shows {facts}." if facts else ".")
