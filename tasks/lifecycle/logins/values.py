"""What a stored login holds, and which of its values answers which field."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Self

from devices.protocol import MAX_FIELDS, MAX_NAME_CHARS, NAMES_A_PIN, LoginPart, LoginRequest
from tasks import sealing
from tasks.lifecycle.logins import codes
from tasks.lifecycle.refusals import BadInput
from tasks.models.login import CODE

MAX_VALUE_CHARS = 900

_PARTS: dict[LoginPart, re.Pattern[str]] = {
    "password": re.compile(r"pass(word|code|phrase|wd)|(?<![a-z])(pass|pwd|m?pin)(?![a-z])"),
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
            if name.casefold() == CODE:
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
        names = [value.name for value in self.fixed]
        return [*names, CODE] if self.seed else names

    def answering(self, name: str, part: LoginPart, box: str | None = None) -> Value | None:
        """The value for a field. `box` is what the screen calls the field, which counts for more than `name`.

        A planner chooses the name. So no name turns a password into something that is typed in plain view.
        """
        is_pin = box == "pin" if box else _is_pin(name)

        def fit(value: Value) -> tuple[bool, bool]:
            is_named = value.name.casefold() == name.casefold()
            return value.part is None or _is_pin(value.name) == is_pin, is_named

        fitting = (v for v in self.fixed if v.part == part or (not v.part and v.name.casefold() == name.casefold()))
        return max(fitting, key=fit, default=None)

    def answering_all(self, request: LoginRequest) -> dict[str, Value | None]:
        """The value for each field that the request wants, by the field's name."""
        is_lone = list(request.wants.values()).count("password") == 1
        return {
            name: self.answering(name, part, request.box if is_lone and part == "password" else None)
            for name, part in request.wants.items()
        }

    def secrets_for(self, request: LoginRequest) -> set[str]:
        """The names of those of its answers that count against the account if they are wrong."""
        names = set()
        for name, value in self.answering_all(request).items():
            part = request.wants[name]
            if value and part != "identity":
                names.add(value.name)
            elif part == "code" and self.seed:
                names.add(CODE)
        return names

    @property
    def user_names(self) -> set[str]:
        return {value.text.strip().casefold() for value in self.fixed if value.part == "identity"}

    def may_be_for(self, name: str | None) -> bool:
        """Whether its secrets, sent with this user name, were a try at its account. None is a name that is unknown."""
        if name is None:
            return True
        return name.strip().casefold() in self.user_names if self.user_names else bool(name)

    def shared_with(self, other: "LoginValues") -> dict[str, str]:
        """If both may be for one account: our name for each secret that both hold, by the other's name for it."""
        if self.user_names and other.user_names and self.user_names.isdisjoint(other.user_names):
            return {}
        names = {value.text: value.name for value in self.fixed if value.part != "identity"}
        shared = {v.name: names[v.text] for v in other.fixed if v.part != "identity" and v.text in names}
        if other is self:
            shared = {name: name for name in shared}  # a password and a PIN may be equal
        return shared | {CODE: CODE} if codes.are_one_seed(self.seed, other.seed) else shared

    def replaced_by(self, newer: "LoginValues") -> list[Value]:
        """Its values that the newer ones replace. A PIN does not replace a password, nor the other way round."""
        pairs = ((value, self.answering(value.name, value.part)) for value in newer.fixed if value.part)
        return [old for value, old in pairs if old and _is_pin(old.name) == _is_pin(value.name)]

    def is_another_account_than(self, newer: "LoginValues") -> bool:
        names = {value.text.casefold() for value in newer.fixed if value.part == "identity"}
        return any(old.part == "identity" and old.text.casefold() not in names for old in self.replaced_by(newer))


def _is_pin(name: str) -> bool:
    return bool(NAMES_A_PIN.search(name))
