"""The two ways to reach the server as one device: its socket, and the POST of a request's result."""

import ssl
from functools import cache
from urllib.parse import quote, urlsplit

import httpx2
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus

from devices import protocol
from devices.sites import is_loopback

# A frame is under 1 MiB, but unconfirmed guidance piles up in one assignment.
MAX_INCOMING_BYTES = 16 * protocol.MAX_FRAME_BYTES

AFTER_A_NEW_TOKEN = (
    "If it was rotated, start again with the new token, which keeps the same device. An admin who rotates it "
    "under Devices is shown a new one."
)


class Stopped(Exception):
    """The server has turned this device away, and reconnecting would not help."""


@cache
def trusted_authorities() -> ssl.SSLContext:
    return ssl.create_default_context()


class Server:
    def __init__(self, url: str, token: str) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.port != 0 and not parts.username
        except ValueError:
            valid = False
        if not valid or not parts.hostname or parts.query or parts.fragment:
            raise ValueError("The server's address must look like https://handrail.example.com.")
        if not (token and token.isascii() and token.isprintable()) or " " in token:
            raise ValueError("That is not a device token. `handrail createdevice NAME` prints one.")
        self.url = parts.geturl().rstrip("/")
        self.is_local = is_loopback(parts.hostname)
        self.is_encrypted = parts.scheme == "https"
        self.is_exposed = not (self.is_encrypted or self.is_local)
        self._headers = {"Authorization": f"Bearer {token}"}

    async def connect(self) -> ClientConnection:
        try:
            return await connect(
                "ws" + self.url.removeprefix("http") + protocol.CONNECT_PATH,
                additional_headers=self._headers,
                proxy=None if self.is_local else True,
                ssl=trusted_authorities() if self.is_encrypted else None,
                compression=None,  # the bulk is JPEG
                ping_interval=protocol.PING_INTERVAL_S,
                ping_timeout=protocol.SILENCE_LIMIT_S - protocol.PING_INTERVAL_S,
                close_timeout=1,
                max_size=MAX_INCOMING_BYTES,
            )
        except InvalidStatus as refusal:
            if refusal.response.status_code == 403:
                raise Stopped(f"{self.url} refused the device token. {AFTER_A_NEW_TOKEN}") from None
            raise

    async def post_result(self, device_id: str, outcome: protocol.RequestOutcome) -> int:
        async with httpx2.AsyncClient(trust_env=not self.is_local, verify=trusted_authorities()) as client:
            response = await client.post(
                self.url + protocol.RESULT_PATH.format(device_id=quote(device_id, safe="")),
                headers=self._headers,
                json=outcome.model_dump(mode="json", exclude={"result" if outcome.error else "error"}),
                timeout=protocol.REQUEST_TIMEOUT_S,
            )
        return response.status_code
