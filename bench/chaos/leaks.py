"""Looking for secrets where none may be: as they were typed, in hex as a dump shows bytes, and in Celery's base64."""

import asyncio
import base64
import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench.loopback import LOOPBACK
from bench.services import Redis

SECRET_MARK = "hush7qz4xw"  # every password and address that a caller gives starts with it


def spellings(secret: str) -> Iterator[bytes]:
    raw = secret.encode()
    yield from (raw, raw.hex().encode(), raw.hex().upper().encode())
    for skipped in range(3):  # base64 works in threes, and the secret may start anywhere
        whole_groups = (len(raw) - skipped) // 3 * 3
        yield base64.b64encode(raw[skipped : skipped + whole_groups])


def find(secrets: dict[str, str], places: dict[str, Iterable[bytes]]) -> list[str]:
    """Both are by name."""
    return sorted(
        {
            f"{name} is in {place}"
            for place, contents in places.items()
            for content in contents
            for name, secret in secrets.items()
            if any(spelling in content for spelling in spellings(secret))
        }
    )


def contents_of(paths: Iterable[Path]) -> Iterator[bytes]:
    for path in paths:
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            yield path.read_bytes()


async def overhear(redis: Redis, transcript: Path) -> None:
    """Write down every command that Redis is sent. Most of what passes through it is never stored."""
    with transcript.open("ab", buffering=0) as file:
        while True:
            with contextlib.suppress(OSError):
                reader, writer = await asyncio.open_connection(LOOPBACK, redis.port)
                with contextlib.closing(writer):
                    writer.write(f"AUTH {redis.password}\r\nMONITOR\r\n".encode())
                    while heard := await reader.read(65536):
                        file.write(heard)
            await asyncio.sleep(0.02)
