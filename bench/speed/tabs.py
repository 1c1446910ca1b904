"""Whether open console pages slow a busy server: starts are timed with and without them, in turns."""

import asyncio
import contextlib
import itertools
import json
import statistics
import time

import httpx2
from websockets.asyncio.client import connect

from bench.processes import Site
from bench.services import both
from bench.speed import accounts
from bench.speed.clients import Caller, Phone
from bench.tables import heading, row
from bench.tools import Json
from devices.host import allow_many_sockets

TABS = 20
PAGES = ("/", "/overview/", "/tasks/")
STARTS_A_SECOND = 10
SECONDS = 10  # of each turn, in which every tab is drawn twice
BEAT_S = 10  # as in live.js


def run(phones: int, rounds: int) -> None:
    with both() as services, Site(services.environment()) as site:
        allow_many_sockets()
        port = site.serve("up").port
        devices, [key] = accounts.set_up(site, devices=phones, keys=1)
        cookies = accounts.log_in(site)
        alone, watched = asyncio.run(_measure(port, devices, key, cookies, rounds))
    print(heading(f"Median start on {phones:,} phones, ms", f"With {TABS} tabs open, ms", "Ratio"))
    print(row(f"{alone:.1f}", f"{watched:.1f}", f"{watched / alone:.2f}"))


async def _measure(
    port: int, devices: list[Json], key: str, cookies: dict[str, str], rounds: int
) -> tuple[float, float]:
    phones = [await Phone(device).connect(port) for device in devices]
    caller, in_turn = await Caller.open(port, key), itertools.cycle(phones)
    taken: dict[int, list[float]] = {0: [], TABS: []}
    for count in [0, TABS] * max(rounds // 2, 1):
        tabs = [asyncio.create_task(_tab(port, cookies, number)) for number in range(count)]
        await asyncio.sleep(3)  # for the pages to load
        stop_at = time.monotonic() + SECONDS
        while (began := time.monotonic()) < stop_at:
            phone = next(in_turn)
            await caller("phone_run_task", device_id=phone.id, prompt="Look")
            taken[count].append((time.monotonic() - began) * 1000)
            await phone.offered()
            await phone.report("started", runner="bench")
            await phone.report("finished", terminal="ok")
            await asyncio.sleep(1 / STARTS_A_SECOND)
        for tab in tabs:
            if not tab.cancel():
                tab.result()  # it failed, and the figure would be of fewer tabs
    return statistics.median(taken[0]), statistics.median(taken[TABS])


async def _tab(port: int, cookies: dict[str, str], number: int) -> None:
    """What live.js does: fetch the page at each hint and each beat, and rest for as long as that took."""
    origin, stale = f"http://127.0.0.1:{port}", asyncio.Event()
    headers = {"Origin": origin, "Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())}

    async def refresh(browser: httpx2.AsyncClient) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stale.wait(), BEAT_S)
            stale.clear()
            began = time.monotonic()
            (await browser.get(PAGES[number % len(PAGES)], headers={"X-Refresh": "1"})).raise_for_status()
            await asyncio.sleep(time.monotonic() - began)

    async with (
        httpx2.AsyncClient(base_url=origin, cookies=cookies, trust_env=False, timeout=60) as browser,
        connect(f"ws://127.0.0.1:{port}/live/pools", additional_headers=headers, proxy=None) as socket,
        asyncio.TaskGroup() as group,
    ):
        group.create_task(refresh(browser))
        async for news in socket:
            if json.loads(news).get("changed"):
                stale.set()
        raise RuntimeError("The server closed a page's socket.")
