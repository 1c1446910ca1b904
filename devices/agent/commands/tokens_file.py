"""Several phones' tokens: the lines that `handrail createdevice` prints, each with an optional serial."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from devices.agent.fleet import PhoneChoice, SetupError
from devices.protocol import explain

M = TypeVar("M", bound=BaseModel)

SHAPE = 'Each line must be one JSON object with a "token".'


class _Line(BaseModel):
    token: str
    serial: str | None = None


def read_lines(path: Path, model: type[M]) -> dict[int, M]:
    """Each line that is not blank, by its number."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))  # PowerShell's `>` writes UTF-16
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text.") from None

    lines: dict[int, M] = {}
    for number, text_line in enumerate(text.splitlines(), 1):
        if text_line.strip():
            try:
                lines[number] = model.model_validate_json(text_line)
            except ValidationError as error:
                raise SetupError(f"{path}, line {number}: {explain(error)}. {SHAPE}") from None
    if not lines:
        raise SetupError(f"{path} holds no tokens. `handrail createdevice NAME --count N` prints them.")
    return lines


def read_phones(path: Path, *, simulated: bool) -> list[PhoneChoice]:
    lines = read_lines(path, _Line)
    require_distinct(path, lines, "token")
    if not simulated:
        require_distinct(path, lines, "serial", ", as `adb devices` lists it")
    return [PhoneChoice(line.token, simulated, None if simulated else line.serial) for line in lines.values()]


def require_distinct(path: Path, lines: Mapping[int, BaseModel], key: str, advice: str = "") -> None:
    """With several lines, each needs a value of its own for this key."""
    seen: dict[str, int] = {}
    for number, line in lines.items():
        value = getattr(line, key)
        if not value and len(lines) > 1:
            raise SetupError(f'{path}, line {number}: add the phone\'s "{key}"{advice}.')
        if (first := seen.setdefault(value, number)) != number:
            raise SetupError(f"{path}, line {number}: the same {key} as line {first}.")
