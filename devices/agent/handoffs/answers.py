"""Reading a person's answer: approvals, refusals and secrets."""

import re
from dataclasses import dataclass, field

from devices import consent
from devices.agent.guard import Guard
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.handoffs.memory import Pending
from devices.agent.secrets.scrubbing import Secret
from devices.protocol import Continues

UNNAMED = "answer"
SECRET_ANSWERS = ("need_login", "need_login_details", "captcha")

_NAMED_LINE = re.compile(r"\s*([^\W\d][\w -]{0,39}?)\s*[:：](\s*)(\S.*?)\s*")


@dataclass(frozen=True)
class ParsedAnswer:
    agreed: bool | None
    words: str = ""  # what the planner may be told
    secrets: list[Secret] = field(default_factory=list)
    words_mean: consent.Acknowledgement | None = None

    @property
    def says_more(self) -> bool:
        """Than yes, no or done. A note that goes against its own verdict does."""
        if self.agreed is None:
            return bool(self.words) and self.words_mean is None
        meanings = {self.words_mean, consent.kind_of_text(self.words, "needs_confirmation")}
        return bool(self.words) and meanings.isdisjoint(("approve", "by_hand") if self.agreed else ("decline",))


def read_answer(continues: Continues, pending: Pending, guard: Guard) -> ParsedAnswer:
    answer = continues.answer
    agreed, text = answer.approved, answer.text or ""
    values = {name: value for name, value in answer.fields.items() if value}
    if answer.stored:
        wanted = pending.wants.keys() & values
        return ParsedAnswer(None, secrets=[_stored(name, values[name], pending) for name in sorted(wanted)])
    is_captcha = continues.control_type == "captcha"
    if continues.control_type not in SECRET_ANSWERS:
        secrets = [_secret(*pair, False, pending, guard) for pair in values.items()]
        return ParsedAnswer(agreed, text.strip(), secrets, _acknowledgement(text, guard))
    kind = answer.kind or _acknowledgement(text, guard)
    if kind in ("by_hand", "decline"):
        agreed = kind == "by_hand" and agreed is not False
    elif text.strip():
        values = ((not is_captcha and _named_lines(text, pending, guard)) or {UNNAMED: text}) | values
    return ParsedAnswer(agreed, "", [_secret(*pair, is_captcha, pending, guard) for pair in values.items()])


def _acknowledgement(text: str, guard: Guard) -> consent.Acknowledgement | None:
    """By the common vocabulary, and failing that by the user's own word file."""
    if (known := consent.acknowledgement(text)) or not consent.is_prose(text):
        return known
    return "by_hand" if guard.words.is_only("done", text) else "decline" if guard.words.is_only("no", text) else None


def _named_lines(text: str, pending: Pending, guard: Guard) -> dict[str, str]:
    """A password may hold a colon, and the planner sees names. So a lone line needs a known name."""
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


def _stored(name: str, value: str, pending: Pending) -> Secret:
    part = pending.wants[name]
    return Secret(name, value, pending.app, name, ("identity",) if part == "identity" else SECRET_KINDS, part)
