"""The real server, a browser phone with no model, and some apps, each with a stored login."""

import json
import os
import secrets
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from bench.loopback import PATIENCE_S
from bench.processes import Site
from bench.routines import cast
from bench.routines.apps import App, Running, running
from bench.routines.commands import Command, run_together
from bench.routines.front import front
from bench.routines.jobs import PORT, Job
from bench.routines.judge import Change, Data, differences

Json = dict[str, Any]

USER = "operator"
OTHER_DISPLAY = "1260x1920"
NOT_THE_AGENT = ("chrom", "headless", "node")


class Refused(Exception):
    """A tool refused the call."""


@dataclass
class Stage:
    site: Site
    http: httpx2.Client
    apps: dict[str, Running]
    port: int  # of the apps
    agent_pid: int

    def request(self, message: Json) -> Json:
        reply: Json = self.http.post("/v1/mcp", json=message).raise_for_status().json()
        return reply

    def call(self, tool: str, **arguments: object) -> Json:
        params = {"name": tool, "arguments": arguments}
        reply = self.request({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        if "error" in reply or reply["result"].get("isError"):
            raise Refused(f"{tool}: {reply.get('error') or reply['result']['content'][0]['text']}")
        result: Json = reply["result"]["structuredContent"]
        return result

    def localised(self, kept: str) -> str:
        return kept.replace(f".localhost:{PORT}", f".localhost:{self.port}")

    def to_keep(self, local: str) -> str:
        return local.replace(f".localhost:{self.port}", f".localhost:{PORT}")

    def store_logins(self, job: Job) -> None:
        run_together(self.site, [_storing_login(app, self.port) for app in job.apps])

    def reset(self, job: Job) -> None:
        for app in job.apps:
            self.apps[app.name].reset()

    def sign_out(self, job: Job) -> None:
        for app in job.apps:
            self.apps[app.name].sign_out()

    def data(self, job: Job) -> Data:
        """The records of the job's own apps first, and then those of every other app that runs."""
        names = dict.fromkeys([*(app.name for app in job.apps), *self.apps])
        return Data({name: self.apps[name].records() for name in names})

    def changes(self, before: Data, after: Data) -> list[Change]:
        return [
            change
            for name, each in self.apps.items()
            for change in differences(before.by_app[name], after.by_app[name], each.app.bookkeeping)
        ]

    def agent_cpu_s(self) -> float:
        """The agent's process and its sandboxes, without the browser, which stands for the phone."""
        threads = Path(f"/proc/{self.agent_pid}/task").glob("*/children")
        ticks = 0
        for pid in [str(self.agent_pid), *(pid for thread in threads for pid in _read(thread).split())]:
            name, _, fields = _read(Path(f"/proc/{pid}/stat")).rpartition(")")
            if not any(word in name for word in NOT_THE_AGENT):
                ticks += sum(map(int, fields.split()[11:15]))  # its own time, and that of its ended children
        return ticks / os.sysconf("SC_CLK_TCK")


@contextmanager
def open_stage(jobs: Iterable[Job], conditions: Collection[str], log: Path) -> Iterator[Stage]:
    with ExitStack() as stack:
        site = stack.enter_context(Site({}))
        stack.callback(lambda: log.write_bytes(site.log.read_bytes() if site.log.exists() else b""))
        wanted = dict.fromkeys(app for job in jobs for app in job.apps)
        apps = {app.name: stack.enter_context(running(app, site.folder)) for app in wanted}
        port = stack.enter_context(front({each.app.host: each.port for each in apps.values()}, conditions))

        commands = [
            (["createuser", USER, "--role", "operator", "--password-stdin"], secrets.token_urlsafe()),
            (["createkey", USER], ""),
            (["createdevice", "phone"], ""),
            (["setpool", "default", "--callers-approve", "everything"], ""),  # the scripted reviewer is a caller
        ]
        made = run_together(site, commands + [_storing_login(app, port) for app in wanted])
        url = f"http://127.0.0.1:{site.serve().port}"

        site.environment["HANDRAIL_DEVICE_TOKEN"] = made["token"]
        options = [word for app in wanted for word in ("--allow-site", f"{app.host}:{port}")]
        options += ["--profile", str(site.folder / "profile")]
        if "screen" in conditions:
            options += ["--display", OTHER_DISPLAY]
        agent = site.spawn("phone", "--browser", "--server", url, *options)
        stack.callback(agent.wait, PATIENCE_S)
        stack.callback(agent.terminate)  # so that it closes its browser

        headers = {"Authorization": f"Bearer {made['key']}", "Accept": "application/json"}
        http = stack.enter_context(httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=330))
        stage = Stage(site, http, apps, port, agent.pid)
        give_up_at = time.monotonic() + PATIENCE_S
        while stage.call("list_devices")["devices"][0]["status"] != "online":
            if agent.poll() is not None or time.monotonic() > give_up_at:
                raise RuntimeError(f"The phone did not come online:\n{site.log.read_text()[-3000:]}")
            time.sleep(0.3)
        yield stage


def _storing_login(app: App, port: int) -> Command:
    words = ["createlogin", app.name, "--app", f"http://{app.host}:{port}", "--user", USER, "--replace"]
    return words, json.dumps({"username": app.username, "password": cast.PASSWORD})


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except (FileNotFoundError, ProcessLookupError):  # it has just ended
        return ""
