"""Where the browser may connect, and the proxy that holds it to that.

Every connection goes through the proxy, whatever asked for it: a link, a redirect, a frame, a script or a worker. The
proxy looks the name up itself and connects to the very address that it judged, so a name cannot change in between.

Handrail may also be reached by a name that the agent was never told, so each page's response is looked at as well.
"""

import asyncio
import base64
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from playwright.async_api import Browser, Error

from devices.sites import OWN_HEADER, Site, plain_host

Address = IPv4Address | IPv6Address

CONNECT_S = 10
NEVER_HANDRAIL = "This phone never opens Handrail itself."
LOOPBACK = [ip_address("127.0.0.1"), ip_address("::1")]
NAT64 = ip_network("64:ff9b::/96")
# SOCKS5, from RFC 1928. Chromium always sends a host as a name.
NO_LOGIN_NEEDED, CONNECT_TO_A_NAME = b"\5\0", b"\5\1\0\3"
CONNECTED, FAILED = b"\5\0\0\1" + bytes(6), b"\5\1\0\1" + bytes(6)


class Barred(Exception):
    """The browser may not, or cannot, go there. The message says why."""


class AddressRule:
    """Public sites and those that are listed by name, but never Handrail's own."""

    def __init__(self, allowed: Iterable[str], own_urls: Iterable[str], public: bool = True) -> None:
        self.allowed = [Site.parse(site) for site in allowed]
        self._own = [Site.of(url) for url in own_urls]
        self._public = public

    async def addresses_of(self, site: Site) -> list[Address]:
        """Where to connect for this site. Raises `Barred`."""
        is_listed = site in self.allowed or Site(site.host, None) in self.allowed
        if site not in self._own and not (is_listed or self._public):
            raise Barred(f"{site} is not one of this phone's sites.")
        addresses = [] if site in self._own else await look_up(site.host)
        if site in self._own or any(self._is_own(address, site.port) for address in addresses):
            raise Barred(NEVER_HANDRAIL)
        if not is_listed and not all(map(_is_public, addresses)):
            raise Barred(f"{site} is a private address. The phone's owner can allow it with --allow-site {site}.")
        return addresses

    def _is_own(self, address: Address, port: int | None) -> bool:
        # Other sites may share a named server's address, and it answers only to its name and to this machine's.
        is_this_machine = address.is_loopback or address.is_unspecified
        return any(own.port == port and (is_this_machine or own.host == str(address)) for own in self._own)


async def look_up(host: str) -> list[Address]:
    if host == "localhost" or host.endswith(".localhost"):  # as in every browser, whatever the resolver says
        return LOOPBACK
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Barred(f"There is no site named {host}.") from None
    addresses = [ip_address(entry[4][0]) for entry in found]
    return [getattr(address, "ipv4_mapped", None) or address for address in addresses]


def _is_public(address: Address) -> bool:
    if address in NAT64:
        address = IPv4Address(address.packed[-4:])
    return address.is_global and not (address.is_multicast or address.is_reserved)


async def refuse_handrails_pages(browser: Browser) -> None:
    """Put a notice in place of every page, frame or redirect that a Handrail has marked as its own."""
    session = await browser.new_browser_cdp_session()  # a tab's own would begin after its first page had loaded
    notice = {
        "responseCode": 403,
        "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
        "body": base64.b64encode(
            f'<meta name=viewport content="width=device-width">{NEVER_HANDRAIL}'.encode()
        ).decode(),
    }

    async def judge(paused: dict[str, Any]) -> None:
        request = {"requestId": paused["requestId"]}
        with suppress(Error):  # its tab has closed or moved on
            if any(header["name"].lower() == OWN_HEADER for header in paused.get("responseHeaders", ())):
                await session.send("Fetch.fulfillRequest", request | notice)
            else:
                await session.send("Fetch.continueRequest", request)

    session.on("Fetch.requestPaused", judge)
    await session.send("Fetch.enable", {"patterns": [{"resourceType": "Document", "requestStage": "Response"}]})


@asynccontextmanager
async def proxy(rule: AddressRule) -> AsyncIterator[str]:
    """Serve on this machine, and give the proxy's URL."""
    connections: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections.add(task := asyncio.create_task(_carry(rule, reader, writer)))
        task.add_done_callback(connections.discard)

    with closing(await asyncio.start_server(accept, "127.0.0.1", 0)) as server:
        try:
            yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            for task in connections:
                task.cancel()


async def _carry(rule: AddressRule, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError, EOFError, UnicodeError):
        _, methods = await reader.readexactly(2)
        await reader.readexactly(methods)
        writer.write(NO_LOGIN_NEEDED)
        request = await reader.readexactly(5)
        if not request.startswith(CONNECT_TO_A_NAME):
            return writer.write(FAILED)
        host = plain_host((await reader.readexactly(request[4])).decode("ascii"))
        try:
            site_reader, site_writer = await _connect(rule, Site(host, int.from_bytes(await reader.readexactly(2))))
        except Barred:
            return writer.write(FAILED)
        with closing(site_writer):
            writer.write(CONNECTED)
            await asyncio.gather(_copy(reader, site_writer), _copy(site_reader, writer))


async def _connect(rule: AddressRule, site: Site) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    for address in await rule.addresses_of(site):
        with suppress(OSError):
            return await asyncio.wait_for(asyncio.open_connection(str(address), site.port), CONNECT_S)
    raise Barred(f"{site} does not answer.")


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
