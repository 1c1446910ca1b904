"""The real server, a browser phone with no model, and some apps, each with a stored login."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.loopback import PATIENCE_S
from bench.processes import Site
from bench.routines import cast
from bench.routines.apps import App, Running, running
from bench.routines.front import front
from bench.routines.jobs import PORT, Job
from bench.routines.judge import Change, Data, differences
from bench.tools import Client
from bench.tools import Json as Json  # the jobs take it from here

USER = "operator"
OTHER_DISPLAY = "1260x1920"
NOT_THE_AGENT = ("chrom", "headless", "node")


@dataclass
class Stage:
    site: Site
    call: Client
    apps: dict[str, Running]
    port: int  # of the apps
    agent_pid: int

    def localised(self, kept: str) -> str:
        return kept.replace(f".localhost:{PORT}", f".localhost:{self.port}")

    def to_keep(self, local: str) -> str:
        return local.replace(f".localhost:{self.port}", f".localhost:{PORT}")

    def store_logins(self, job: Job) -> None:
        for app in job.apps:
            _store_login(self.site, app, self.port)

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

        site.add_user(USER, "--role", "operator")
        key, [device] = site.add_key(USER), site.add_devices(1)
        site.run("setpool", "default", "--callers-approve", "everything")  # the scripted reviewer is a caller
        for app in wanted:
            _store_login(site, app, port)
        call = stack.enter_context(closing(Client(site.serve().url, key)))

        options = [word for app in wanted for word in ("--allow-site", f"{app.host}:{port}")]
        options += ["--profile", str(site.folder / "profile")]
        if "screen" in conditions:
            options += ["--display", OTHER_DISPLAY]
        agent = site.start_phone(call, device, "--browser", *options)
        stack.callback(agent.wait, PATIENCE_S)
        stack.callback(agent.terminate)  # so that it closes its browser
        yield Stage(site, call, apps, port, agent.pid)


def _store_login(site: Site, app: App, port: int) -> None:
    login = json.dumps({"username": app.username, "password": cast.PASSWORD})
    site.run("createlogin", app.name, "--app", f"http://{app.host}:{port}", "--user", USER, "--replace", stdin=login)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except (FileNotFoundError, ProcessLookupError):  # it has just ended
        return ""
