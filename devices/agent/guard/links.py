"""Links whose opening is the deed itself: one that pays, deletes, unsubscribes or confirms."""

import re
from typing import Literal
from urllib.parse import unquote_plus

from devices.agent.guard.plain_text import length
from devices.agent.guard.vocabulary import Vocabulary
from devices.kinds import MONEY, DeedKind

SCHEMES_THAT_ONLY_SHOW = ("", "http", "https", "geo", "market", "mailto", "sms", "smsto", "tel")
COMMAND_WORDS = 3  # a longer part of a path is an article's title

# /post/12 and /docs/install are pages.
_DONE_BY_A_LINK: tuple[DeedKind, ...] = (*MONEY, "uninstall", "delete", "permission", "send")
_PARTS = re.compile(r"(?:(?P<scheme>[a-z][a-z\d+.-]*):(?!\d+(?:/|$)))?(?://)?[^/?#]*(?P<rest>.*)", re.I | re.S)
_SEARCH_TERMS = re.compile(r"[?&](?:q|query|search|search_query)=[^&#]*")
_TOKEN = re.compile(r"(?<![A-Za-z\d_])(?=[A-Za-z_]*\d)(?=[\d_]*[A-Za-z])\w{20,}|[\da-f]{8}(-[\da-f]{4}){3}", re.ASCII)
_UNSUBSCRIBES = re.compile("unsubscribe|opt[-_]?out", re.IGNORECASE)


def is_link(typed: str) -> bool:
    """An address bar takes searches too."""
    return bool(re.match(r"\s*[^\s:/?]+[:/?]\S", typed))


def link_kind(words: Vocabulary, url: str) -> DeedKind | Literal["blind"] | None:
    parts = _PARTS.match(url.strip())
    assert parts  # every part is optional
    rest = unquote_plus(_SEARCH_TERMS.sub("", parts["rest"]))
    commands = [part for part in re.split("[/?&=#]", rest) if length(part) <= COMMAND_WORDS]
    if deed := next((deed for deed in _DONE_BY_A_LINK if words.mentions(deed, *commands)), None):
        return deed
    only_shows = (parts["scheme"] or "").lower() in SCHEMES_THAT_ONLY_SHOW
    return None if only_shows and not _TOKEN.search(rest) and not _UNSUBSCRIBES.search(rest) else "blind"
