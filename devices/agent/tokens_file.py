"""Several phones' tokens: the lines that `handrail createdevice` prints, each with an optional serial."""

import json
from pathlib import Path

from pydantic import BaseModel, ValidationError

from devices.agent.phones import Phone, SetupError
from devices.protocol import explain

SHAPE = 'Each line must be one JSON object with a "token".'


class _Line(BaseModel):
    token: str
    serial: str | None = None


def read_phones(path: Path, *, simulated: bool) -> list[Phone]:
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))  # PowerShell's `>` writes UTF-16
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text.") from None

    phones: dict[int, Phone] = {}
    for number, text_line in enumerate(text.splitlines(), 1):
        if text_line.strip():
            try:
                line = _Line.model_validate_json(text_line)
            except ValidationError as error:
                raise SetupError(f"{path}, line {number}: {explain(error)}. {SHAPE}") from None
            phones[number] = Phone(line.token, simulated, None if simulated else line.serial)
    if not phones:
        raise SetupError(f"{path} holds no tokens. `handrail createdevice NAME --count N` prints them.")

    seen: dict[str, int] = {}
    for number, phone in phones.items():
        if not (simulated or phone.serial or len(phones) == 1):
            raise SetupError(f'{path}, line {number}: add the phone\'s "serial", as `adb devices` lists it.')
        for what, value in (("token", phone.token), ("serial", phone.serial)):
            if value and (first := seen.setdefault(value, number)) != number:
                raise SetupError(f"{path}, line {number}: the same {what} as line {first}.")
    return list(phones.values())
