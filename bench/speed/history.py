"""Whether stored history slows any tool, page or command: two servers, one with a long history, measured in turns."""

import asyncio
import contextlib
import html
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import urljoin

import httpx2

from bench.processes import Site
from bench.services import both
from bench.speed import accounts, copies, ours
from bench.speed.clients import Caller, Phone
from bench.tables import heading, row
from bench.tools import Json

DEVICES = 50
SMALL = 2000  # jobs: enough to fill every page and chart
PROGRAM = '"""Go home"""\n\n\ndef run():\n    press("home")\n'

# Any other page is found by following links.
FIRST_PAGES = (
    "/", "/admin/", "/metrics", "/healthz", "/tasks/?state=done", "/tasks/?state=timeout",
    "/tasks/?state=needs_user_control", "/tasks/?q=nowhere", "/admin/tasks/task/?q=nowhere",
)  # fmt: skip
# The export of all history, and links that only sort a list, combine its filters or remember where they came from.
_LEFT_OUT = re.compile(r"history\.csv|&|\?(o|next|_changelist_filters)=")
_LINK = re.compile(r'<a [^>]*href="([/?][^"#]*)')
_ID = re.compile(r"[0-9a-f-]{36}|(?<=[/=])\d[^/&]*")

_TIME_IN_A_SHELL = """
import io, json, timeit
from django.core.management import call_command
from tasks.background import tick, tidy
batch, names = str(Batch.objects.first().pk), map(str, range(1000))
def command(*words):
    return lambda: call_command(*(word or next(names) for word in words), stdout=io.StringIO())
works = {"The tick": tick, "Tidying, between sums of the budget": tidy}
for words in (
    ("createdevice", ""), ("createkey", "bench"), ("setpool", "default", "--callers-approve=nothing"),
    ("exportbatch", batch), ("exportroutine", "home"), ("createbatch", "", "--prompt=Go", "--every-phone"),
    ("createschedule", "", "--prompt=Go", "--every-phone", "--cron=0 0 1 1 *", "--time-zone=UTC"), ("listschedules",),
):
    works[f"`handrail {words[0]}`"] = command(*words)
print(json.dumps({name: timeit.repeat(work, number=1, repeat=9) for name, work in works.items()}))
"""


class Subject:
    def __init__(self, site: Site, jobs: int) -> None:
        self.site, self.jobs = site, jobs
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self._devices, [self._key] = accounts.set_up(site, devices=DEVICES, keys=1, admin=True)
        self._port = site.serve("web").port
        self._pages: dict[str, str] = {}

    async def fill(self) -> None:
        """Run one real cycle on each phone, and copy those. Then open a question on each."""
        caller = await Caller.open(self._port, self._key)
        phones = [await Phone(device).connect(self._port) for device in self._devices]
        for phone in phones:
            await ours.cycle(caller, phone)
            (task,) = (await caller("phone_task_list", limit=1))["tasks"]
            await caller("phone_session_end", session_id=task["session_id"])
        await asyncio.to_thread(copies.in_postgres, self.site.environment["DATABASE_URL"], self.jobs // DEVICES - 1)
        caller = await Caller.open(self._port, self._key)
        for phone in phones:
            await caller("phone_run_task", device_id=phone.id, prompt="Log in")
            await phone.offered()
            await phone.report("started", runner="bench")
            await phone.report("finished", terminal="needs_user_control", control_type="need_login", prompt="Log in")
            await phone.socket.close()

    async def open(self) -> None:
        self._browser = httpx2.AsyncClient(
            base_url=f"http://127.0.0.1:{self._port}",
            cookies=accounts.log_in(self.site),
            headers={"Authorization": f"Bearer {self._key}"},
            trust_env=False,
            timeout=120,
        )
        self._phone = await Phone(self._devices[0]).connect(self._port)

    async def use_tools(self) -> None:
        self._caller = await Caller.open(self._port, self._key)
        call, phone, on_phone = self._call, self._phone, {"device_id": self._phone.id}
        for tool in ("set_default_device", "phone_device_status", "phone_device_pause", "phone_device_resume"):
            await call(tool, **on_phone)
        session = {"session_id": (await call("phone_session_start"))["session_id"]}
        task = {"task_id": (await call("phone_run_task", prompt="Go", drive=True, timeout_s=0, **session))["task_id"]}
        await phone.offered()
        await phone.report("started", runner="bench")
        await phone.report("turn", number=1, briefing="A screen")
        await call("phone_task_act", turn=1, action={"name": "look"}, timeout_s=0, **task)
        await call("phone_task_pause", **task)
        await call("phone_task_resume", **task)
        await phone.report("finished", terminal="needs_user_control", control_type="captcha", prompt="Solve it")
        await call("phone_task_monitor", include_steps=True, **task)
        await call("phone_task_message", text="done", **task)
        for tool in ("phone_task_status", "phone_task_picture", "phone_task_cancel"):
            await call(tool, **task)
        await call("phone_session_end", **session)
        for wanted in ({}, on_phone, session, {"status": "running"}, {"status": "completed"}):
            await call("phone_task_list", " ".join(wanted.values() if "status" in wanted else wanted), **wanted)
        for tool in ("list_devices", "routine_manual", "routine_list"):
            await call(tool)
        await call("routine_save", name="home", source=PROGRAM)
        await call("routine_get", name="home")
        rehearsal = await call("routine_try", source=PROGRAM, timeout_s=0, **on_phone)
        await self._caller("phone_task_cancel", task_id=rehearsal["task_id"])
        batch = await call("batch_start", name="Greetings", prompt="Greet {name}", rows=[{"name": "Ann"}])
        await call("batch_status", batch_id=batch["batch_id"])
        await call("batch_cancel", batch_id=batch["batch_id"])
        self._caller.close()
        await phone.socket.close()  # it has not read what it was told of those
        await phone.connect(self._port)

    async def open_pages(self) -> None:
        """One of each kind. Addresses that differ only in their ids are of one kind."""
        waiting = list(self._pages.values() or FIRST_PAGES)
        self._pages = {_ID.sub("…", address): address for address in waiting}
        for address in waiting:
            with self._timing(f"`{_ID.sub('…', address)}`"):
                page = await self._browser.get(address)
            assert not page.is_error, (address, page.status_code)
            for link in (urljoin(address, html.unescape(found)) for found in _LINK.findall(page.text)):
                if (kind := _ID.sub("…", link)) not in self._pages and not _LEFT_OUT.search(link):
                    self._pages[kind] = link
                    waiting.append(link)

    def run_commands(self) -> None:
        self.seconds.update(self.site.run("shell", "--command", _TIME_IN_A_SHELL)[-1])

    async def _call(self, tool: str, case: str = "", /, **arguments: object) -> Json:
        with self._timing(f"`{tool}` {case}".strip()):
            return await self._caller(tool, **arguments)

    @contextlib.contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.seconds[name].append(time.perf_counter() - began)


def run(jobs: int, turns: int) -> None:
    budget = {"HANDRAIL_SCREENSHOTS_GB": "1000"}  # so that tidying finds nothing to drop
    with (
        both(max_wal_size="4GB") as services,
        Site(services.environment("small") | budget) as small_site,
        Site(services.environment("large") | budget) as large_site,
    ):
        small, large = Subject(small_site, SMALL), Subject(large_site, jobs)
        asyncio.run(_take_turns(turns, small, large))
        for subject in (small, large):
            subject.run_commands()
    medians = {
        name: [statistics.median(subject.seconds[name]) * 1000 for subject in (small, large)]
        for name in small.seconds.keys() & large.seconds.keys()
    }
    print(heading("Median", f"{small.jobs:,} jobs, ms", f"{large.jobs:,} jobs, ms", "Ratio"))
    for name, (few, many) in sorted(medians.items(), key=lambda item: item[1][0] / item[1][1]):
        print(row(name, f"{few:.1f}", f"{many:.1f}", f"{many / few:.2f}"))


async def _take_turns(turns: int, *subjects: Subject) -> None:
    await asyncio.gather(*(subject.fill() for subject in subjects))
    for subject in subjects:
        await subject.open()
    for work in (Subject.use_tools, Subject.open_pages):
        for _ in range(turns):
            for subject in subjects:
                await work(subject)
