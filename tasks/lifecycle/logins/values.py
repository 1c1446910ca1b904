"""What a stored login holds, and which of its values answers which field."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

from devices.protocol import MAX_FIELDS, MAX_NAME_CHARS, LoginPart
from tasks import sealing
from tasks.lifecycle.logins import codes
from tasks.lifecycle.refusals import BadInput

SEED_FIELD = "totp"
MAX_VALUE_CHARS = 900

_PARTS: dict[LoginPart, re.Pattern[str]] = {
    "password": re.compile(r"pass(word|code|phrase|wd)|(?<![a-z])(pass|pwd|pin)(?![a-z])"),
    "identity": re.compile(r"user|mail|login|account|phone|mobile|identity"),
}


@dataclass(frozen=True)
class Value:
    name: str
    text: str = field(repr=False)
    part: LoginPart | None  # None: it answers only a field of its very name


@dataclass(frozen=True)
class LoginValues:
    fixed: list[Value]
    seed: str = field(default="", repr=False)

    @classmethod
    def from_fields(cls, fields: Mapping[str, object]) -> Self:
        """As an operator names them. A refusal repeats no name, which might be a value in the wrong place."""
        if not 1 <= len(fields) <= MAX_FIELDS:
            raise BadInput(f"A login has from 1 to {MAX_FIELDS} fields.")
        fixed, seed = [], ""
        for name, text in fields.items():
            if not (name.strip() and name.isprintable() and len(name) <= MAX_NAME_CHARS):
                raise BadInput(f"A field's name is a line of 1 to {MAX_NAME_CHARS} characters.")
            if not (isinstance(text, str) and 1 <= len(text) <= MAX_VALUE_CHARS):
                raise BadInput(f"Each value is text of 1 to {MAX_VALUE_CHARS} characters. Put a number in quotes.")
            if name.casefold() == SEED_FIELD:
                seed = codes.checked_seed(text)
            else:
                part = next((part for part, words in _PARTS.items() if words.search(name.casefold())), None)
                fixed.append(Value(name, text, part))
        return cls(fixed, seed)

    @classmethod
    def unseal(cls, sealed: bytes | memoryview) -> Self:
        held = sealing.unseal(sealed)
        return cls([Value(**value) for value in held["fixed"]], held["seed"])

    def seal(self) -> bytes:
        return sealing.seal(asdict(self))

    @property
    def names(self) -> list[str]:
        return [value.name for value in self.fixed] + [SEED_FIELD] * bool(self.seed)

    def answering(self, name: str, part: LoginPart) -> Value | None:
        """A planner chooses the name. So no name turns a password into something that is typed in plain view."""
        named = [v for v in self.fixed if v.name.casefold() == name.casefold() and v.part in (part, None)]
        return next(iter(named or [value for value in self.fixed if value.part == part]), None)

    def replaced_by(self, newer: "LoginValues") -> list[Value]:
        return [old for value in newer.fixed if value.part and (old := self.answering(value.name, value.part))]

    def is_another_account_than(self, newer: "LoginValues") -> bool:
        names = {value.text.casefold() for value in newer.fixed if value.part == "identity"}
        return any(old.part == "identity" and old.text.casefold() not in names for old in self.replaced_by(newer))
