"""An answer as the agent uses it: its words for the planner, and its secrets, each bound to its place."""

import re
from dataclasses import dataclass, field

from devices.agent.guard import Guard
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.handoffs.memory import Pending
from devices.agent.secrets.scrubbing import Secret
from devices.consent import SECRET_ANSWERS
from devices.protocol import Answer, AnswerKind, Continues

UNNAMED = "answer"

_NAMED_LINE = re.compile(r"\s*([^\W\d][\w -]{0,39}?)\s*[:：](\s*)(\S.*?)\s*")


@dataclass(frozen=True)
class ParsedAnswer:
    kind: AnswerKind
    words: str = ""  # what the planner may be told
    secrets: list[Secret] = field(default_factory=list)

    @property
    def agreed(self) -> bool | None:
        return {"approve": True, "decline": False}.get(self.kind)

    @property
    def says_more(self) -> bool:
        """Whether there is more to it than yes, no or done."""
        return bool(self.words)


def read_answer(continues: Continues, pending: Pending, guard: Guard) -> ParsedAnswer:
    answer = continues.answer
    values = {name: value for name, value in answer.fields.items() if value}
    if answer.stored:
        wanted = pending.wants.keys() & values
        return ParsedAnswer(answer.kind, secrets=[_stored(name, answer, pending) for name in sorted(wanted)])

    words, is_captcha = answer.text or "", continues.control_type == "captcha"
    if words and continues.control_type in SECRET_ANSWERS:
        named = {} if is_captcha else _named_lines(words, pending, guard)
        values, words = (named or {UNNAMED: words}) | values, ""
    return ParsedAnswer(answer.kind, words, [_secret(*pair, is_captcha, pending, guard) for pair in values.items()])


def _named_lines(text: str, pending: Pending, guard: Guard) -> dict[str, str]:
    """Read lines of "name: value". A password may hold a colon, so a lone line needs a name that is known."""
    asked = {key.casefold(): f.name for f in pending.fields for key in (f.label, f.name)}
    lines = [_NAMED_LINE.fullmatch(line) for line in text.splitlines() if line.strip()]
    values = {}
    for line in lines:
        if not line:
            return {}
        name, space, value = line.groups()
        known = guard.words.is_only("identity", name) or any(guard.words.is_only(k, name) for k in SECRET_KINDS)
        if name.casefold() not in asked and not (space and (known or len(lines) > 1)):
            return {}
        values[asked.get(name.casefold(), name)] = value
    return values


def _secret(name: str, value: str, is_captcha: bool, pending: Pending, guard: Guard) -> Secret:
    # A bare value answers the first field.
    asked = next((f for f in pending.fields if name in (f.name, UNNAMED)), None)
    fits: tuple[str | None, ...] = (*SECRET_KINDS, "identity", None)  # never a message or search box
    if is_captcha:
        fits = "captcha", "code"
    elif guard.words.secret_kind(*((asked.name, asked.label) if asked else (name,))):
        fits = SECRET_KINDS
    elif not asked and name == UNNAMED:
        fits = *SECRET_KINDS, "identity"
    return Secret(name, value, pending.app, asked.name if asked else name, fits)


def _stored(name: str, answer: Answer, pending: Pending) -> Secret:
    part = pending.wants[name]
    fits = ("identity",) if part == "identity" else SECRET_KINDS
    # Counted from the question, so no delay on the way can make a code seem younger, and no two clocks need agree.
    expires_at = pending.asked_at + answer.expires_s if part == "code" and answer.expires_s else None
    return Secret(name, answer.fields[name], pending.app, name, fits, part, expires_at)
