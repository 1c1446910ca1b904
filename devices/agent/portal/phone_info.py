"""What the app says of its phone as it dials."""

from dataclasses import dataclass
from typing import Self

from babel.core import get_global
from starlette.datastructures import Headers

from devices import protocol


@dataclass(frozen=True)
class PhoneInfo:
    app_id: str  # the same on each of a phone's sockets
    model: str
    locale: str

    @classmethod
    def from_headers(cls, headers: Headers) -> Self:
        model = protocol.storable_text(headers.get("x-device-name", ""))[: protocol.MAX_NAME_CHARS]
        locale = _likely_locale(headers.get("x-device-country", "").upper())
        return cls(headers.get("x-device-id", ""), model or "Android phone", locale)


def _likely_locale(country: str) -> str:
    """The app tells no language. The guard always reads English too, so a wrong guess is no worse than none."""
    likely = get_global("likely_subtags").get(f"und_{country}")
    return f"{likely.partition('_')[0]}-{country}" if likely and len(country) == 2 else ""
