"""What the app says of its phone as it dials."""

import re
from dataclasses import dataclass
from typing import Self

from starlette.datastructures import Headers

from devices import protocol
from devices.agent.guard.languages import UNDETERMINED


@dataclass(frozen=True)
class PhoneInfo:
    app_id: str  # the same on each of a phone's sockets
    model: str
    locale: str

    @classmethod
    def from_headers(cls, headers: Headers) -> Self:
        model = protocol.storable_text(headers.get("x-device-name", ""))[: protocol.MAX_NAME_CHARS]
        country = headers.get("x-device-country", "").upper()
        locale = f"{UNDETERMINED}-{country}" if re.fullmatch("[A-Z]{2}", country) else ""  # it tells no language
        return cls(headers.get("x-device-id", ""), model or "Android phone", locale)
