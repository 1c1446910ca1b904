"""One `handrail portal` process holding idle phones: `python -m bench.portal [--phones N]`. Needs Linux.

The phones are bare sockets that ping every 30 s, as the app does. The server is one `handrail up`, and is not counted.
"""

import argparse
import asyncio
import contextlib

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus

from bench.loopback import PATIENCE_S, free_port, wait_until_up
from bench.processes import Site, Usage, Web
from devices.host import allow_many_sockets
from devices.protocol import PORTAL_PATH

APP_PINGS_EVERY_S, APP_REDIALS_AFTER_S = 30, 3
AT_ONCE = 25

_COUNT = """
import json
print(json.dumps({"online": Device.objects.filter(kind="portal").exclude(process_id=None).count()}))
"""


async def _dial(portal: Web, token: str, turn: asyncio.Semaphore) -> ClientConnection:
    """A busy server makes the app dial again."""
    while True:
        async with turn:
            with contextlib.suppress(InvalidStatus):
                return await connect(
                    f"ws://127.0.0.1:{portal.port}{PORTAL_PATH}",
                    additional_headers={"Authorization": f"Bearer {token}", "X-Device-Name": "Bench"},
                    ping_interval=APP_PINGS_EVERY_S,
                    open_timeout=PATIENCE_S,
                    compression=None,
                    proxy=None,
                )
        await asyncio.sleep(APP_REDIALS_AFTER_S)


async def _online(site: Site) -> int:
    return int((await asyncio.to_thread(site.run, "shell", "--command", _COUNT))[0]["online"])


async def _measure(site: Site, portal: Web, tokens: list[str], idle_s: float) -> None:
    async with asyncio.timeout(PATIENCE_S):
        empty, turn = Usage.of(portal), asyncio.Semaphore(AT_ONCE)
        sockets = await asyncio.gather(*(_dial(portal, token, turn) for token in tokens))
        while await _online(site) < len(tokens):
            pass
    before = Usage.of(portal)
    await asyncio.sleep(idle_s)
    after = Usage.of(portal)
    held = min(sum(socket.close_code is None for socket in sockets), await _online(site))

    cpu_s, memory_kb = after.cpu_s - before.cpu_s, after.memory_kb - empty.memory_kb
    print(f"Phones still online  {held} of {len(tokens)}, after {after.at - before.at:.0f} s idle")
    print(f"Memory               {after.memory_kb / 1000:.0f} MB, from {empty.memory_kb / 1000:.0f} MB with no phone")
    print(f"Memory a phone       {memory_kb / len(tokens):.0f} kB")
    print(f"CPU time, connecting {before.cpu_s - empty.cpu_s:.2f} s")
    print(f"CPU time, idle       {cpu_s:.2f} s, or {cpu_s / (after.at - before.at):.1%} of a core")
    if held < len(tokens):
        raise SystemExit(f"Phones were lost:\n{site.log.read_text()[-3000:]}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.portal", description=__doc__)
    parser.add_argument("--phones", type=int, default=500)
    parser.add_argument("--idle", type=float, default=60, metavar="SECONDS")
    options = parser.parse_args()
    allow_many_sockets()
    with Site({}) as site:
        server, port = site.serve(), free_port()
        tokens = [device["token"] for device in site.add_devices(options.phones)]
        portal = Web(site.spawn("portal", "--server", server.url, "--port", str(port)), port)
        wait_until_up("handrail portal", lambda: portal.health() is not None, portal.process, site.log)
        asyncio.run(_measure(site, portal, tokens, options.idle))


if __name__ == "__main__":
    main()
