"""The real server and a reviewer, with which trials take place. Every trial leaves a result."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx2
from playwright.async_api import Browser, async_playwright

from bench.apps import miniwob, shop
from bench.apps.recording import recording
from bench.apps.reviewer import Reviewer
from bench.apps.tasks import Login, Task
from bench.apps.trial import Trial
from bench.loopback import PATIENCE_S
from bench.processes import Site
from bench.tools import Json, refusal_in
from devices.agent.drivers.browser.chromium import find_chromium
from devices.agent.link import Link
from devices.agent.planners.base import Planner

CALL_PATIENCE_S = 180


@dataclass
class Stage:
    url: str
    key: str
    devices: list[Json]  # a new one for each trial, so that nothing is carried over
    reviewer: Reviewer
    http: httpx2.AsyncClient
    planner: Planner
    out: Path

    @asynccontextmanager
    async def trial(self, task: Task) -> AsyncIterator[Trial]:
        trial, device = None, self.devices.pop()
        async with AsyncExitStack() as stack:
            try:
                app = shop if task.name in shop.TASKS else miniwob
                scene = await stack.enter_async_context(app.set_up(task))
                trial = Trial(task, scene, self.planner, device, self.reviewer, self.out / "console")
                stack.push_async_callback(trial.close)
                await stack.enter_async_context(online(Link(self.url, device["token"], trial)))
                yield trial
            finally:
                self._count(task, trial)

    async def relay(self, message: Json, trial: Trial | None) -> Json:
        """Pass a caller's MCP request to the server, noting it and its reply."""
        call = message.get("params", {})
        act = trial.note_act(call.get("arguments", {})) if trial and call.get("name") == "phone_task_act" else None
        headers = {"Authorization": f"Bearer {self.key}", "Accept": "application/json"}
        reply: Json = (await self.http.post(f"{self.url}/v1/mcp", json=message, headers=headers)).json()
        if act:
            act.refusal = refusal_in(reply)
        if trial:
            trial.note_reply(reply)
        return reply

    def _count(self, task: Task, trial: Trial | None) -> None:
        result = trial.result() if trial else {**asdict(task), "passed": False, "endings": ["It could not be set up."]}
        _append(self.out / "results.jsonl", result)
        print(f"{'passed' if result['passed'] else 'FAILED'}  {task}", flush=True)
        if trial and trial.acts and result["passed"]:
            _append(self.out / "recorded.jsonl", recording(trial))


@asynccontextmanager
async def open_stage(trials: int, planner: Planner, out: Path) -> AsyncIterator[Stage]:
    with Site({}) as site:
        person = Login("reviewer", site.add_user("reviewer"))
        site.add_user("caller")
        key, devices = site.add_key("caller"), site.add_devices(trials)
        url = site.serve().url
        async with (
            _reviewers_browser() as browser,
            httpx2.AsyncClient(trust_env=False, timeout=CALL_PATIENCE_S) as http,
        ):
            reviewer = await Reviewer.log_in(browser, url, person)
            try:
                yield Stage(url, key, devices, reviewer, http, planner, out)
            finally:
                (out / "server.log").write_bytes(site.log.read_bytes())


@asynccontextmanager
async def _reviewers_browser() -> AsyncIterator[Browser]:
    async with async_playwright() as playwright:
        # Whoever gets a signal still has trials to judge.
        launching = playwright.chromium.launch(
            executable_path=find_chromium(), handle_sigint=False, handle_sigterm=False
        )
        async with await launching as browser:
            yield browser


@asynccontextmanager
async def online(link: Link) -> AsyncIterator[None]:
    serving = asyncio.create_task(link.serve())
    try:
        await asyncio.wait_for(link.online.wait(), PATIENCE_S)
        yield
    finally:
        serving.cancel()
        await asyncio.wait([serving])


def _append(path: Path, line: Json) -> None:
    with path.open("a") as file:
        file.write(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n")
