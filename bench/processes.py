"""A throw-away Handrail made of real processes, for benchmarks and fault runs."""

import contextlib
import json
import os
import resource
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import httpx2

from bench.loopback import LOOPBACK, Process, free_port, spawned, wait_until_up
from bench.tools import Client, Json

HANDRAIL = [sys.executable, "-c", "from config.cli import main; main()"]


@dataclass(frozen=True)
class Web:
    process: Process
    port: int

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def health(self) -> int | None:
        """The status with which it answers /healthz, or None until it does."""
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", trust_env=False).status_code
        return None


@dataclass(frozen=True)
class Usage:
    at: float
    cpu_s: float
    memory_kb: float
    threads: int

    @classmethod
    def of(cls, web: Web) -> Self:
        stat = Path(f"/proc/{web.process.pid}/stat").read_text().rpartition(")")[2].split()
        user, system, threads, pages = (int(stat[index]) for index in (11, 12, 17, 21))
        return cls(time.monotonic(), (user + system) / 100, pages * resource.getpagesize() / 1000, threads)


class Site:
    """One data folder and database. Embedded, unless `environment` has DATABASE_URL and REDIS_URL."""

    def __init__(self, environment: dict[str, str], program: list[str] = HANDRAIL) -> None:
        self._program = program
        self.folder = Path(tempfile.mkdtemp(prefix="handrail-bench-"))
        self.log = self.folder / "log"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("HANDRAIL_", "DJANGO_", "DATABASE_URL", "REDIS_URL"))
        }
        self.environment = inherited | {"HANDRAIL_DATA_DIR": str(self.folder / "data")} | environment
        self._processes = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def stop(self) -> None:
        self._processes.close()

    def run(self, *words: str, stdin: str = "") -> list[Any]:
        """Run a command to its end; returns the JSON lines that it printed."""
        done = subprocess.run(
            [*self._program, *words], env=self.environment, input=stdin, text=True, capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"handrail {words[0]} failed:\n{done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]

    def add_user(self, name: str, *options: str) -> str:
        """Returns their password."""
        password = secrets.token_hex()
        self.run("createuser", name, *options, "--password-stdin", stdin=password)
        return password

    def add_key(self, user: str) -> str:
        [issued] = self.run("createkey", user)
        return str(issued["key"])

    def add_devices(self, count: int) -> list[Json]:
        """Returns the `device_id` and `token` of each."""
        return self.run("createdevice", "phone", "--count", str(count))

    def spawn(self, *words: str) -> Process:
        return self._processes.enter_context(spawned([*self._program, *words], self.log, env=self.environment))

    def serve(self, command: str = "up") -> Web:
        """Start `up` or `web` on a free port, and wait until it answers."""
        port = free_port()
        web = Web(self.spawn(command, "--port", str(port)), port)
        wait_until_up(f"handrail {command}", lambda: web.health() == 200, web.process, self.log)
        return web

    def start_phone(self, call: Client, device: Json, *options: str) -> Process:
        """Start the device's agent, and wait until it is online."""

        def is_online() -> bool:
            return bool(call("phone_device_status", device_id=device["device_id"])["status"] == "online")

        self.environment["HANDRAIL_DEVICE_TOKEN"] = device["token"]
        agent = self.spawn("phone", "--server", call.url, *options)
        wait_until_up("The phone", is_online, agent, self.log)
        return agent
