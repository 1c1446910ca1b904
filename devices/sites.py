"""What counts as one site. The agent reads an address bar with this, and the server a stored login's address."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import ip_address
from typing import NamedTuple, Self
from urllib.parse import SplitResult, urlsplit

from publicsuffixlist import PublicSuffixList

# On every response of the server. By it the browser phone knows Handrail under any name, address or proxy.
OWN_HEADER = "x-handrail"

_MAY_BE_A_BROWSER = re.compile(
    r"chrom(e|ium)|browser|firefox|fenix|org\.mozilla\.(focus|klar)|com\.opera\.|microsoft\.emmx|duckduckgo|ecosia"
    r"|vivaldi|UCMobile|tencent\.mtt|naver\.whale"
)


def may_be_a_browser(package: str) -> bool:
    return bool(_MAY_BE_A_BROWSER.search(package))


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def has_public_suffix(host: str) -> bool:
    return _suffixes().publicsuffix(host, accept_unknown=False) is not None


@lru_cache(maxsize=64)  # each reading of a page asks
def site_of(address: str) -> str | None:
    """Its registrable domain, so that login.example.com and www.example.com are one site."""
    try:
        parts = _parts_of(address)
        host, _ = parts.hostname or "", parts.port  # reading the port refuses "about:blank" and the like
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or not re.fullmatch(r"[\w.:-]+", host):
        return None
    with suppress(ValueError):
        return str(ip_address(host))
    site: str | None = _suffixes().privatesuffix(host)
    return host if host == "localhost" else site


def login_site_of(address: str) -> str | None:
    """Its site and, where it has no domain, its port: the ports of one computer are often different apps."""
    site = site_of(address)
    if site and re.fullmatch(r"localhost|[\d.]+", site) and (port := _parts_of(address).port):
        return f"{site}:{port}"
    return site


def without_port(site: str) -> str:
    return site.partition(":")[0] if site.count(":") == 1 else site  # an IPv6 address has more


def _parts_of(address: str) -> SplitResult:
    address = address.strip("\u200e\u200f ")
    return urlsplit(address if re.match("[a-z-]+://", address) else f"https://{address}")


class Site(NamedTuple):
    """A host and port that the browser phone may be allowed to open."""

    host: str
    port: int | None  # None for any

    @classmethod
    def parse(cls, written: str) -> Self:
        """From HOST[:PORT]."""
        with suppress(ValueError):
            parts = urlsplit(f"//{written}")
            host = plain_host(parts.hostname or "")
            if parts.netloc == written and "@" not in written and parts.port != 0 and re.fullmatch(r"[\w.:-]+", host):
                return cls(host, parts.port)
        raise ValueError(f"--allow-site takes HOST or HOST:PORT, such as localhost:3000, and not {written!r}.")

    @classmethod
    def of(cls, url: str) -> Self:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"{url} is not a web address.")
        return cls(plain_host(parts.hostname), parts.port or (443 if parts.scheme == "https" else 80))

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def plain_host(host: str) -> str:
    """The host, in the one spelling by which hosts are compared."""
    with suppress(ValueError):
        return str(ip_address(host))
    return host.removesuffix(".").encode("idna").decode().lower()
