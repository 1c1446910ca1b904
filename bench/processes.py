"""A throw-away Handrail made of real processes, for benchmarks and fault runs."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import httpx2

from bench.loopback import LOOPBACK, Process, free_port, spawned, wait_until_up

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

    def spawn(self, *words: str) -> Process:
        return self._processes.enter_context(spawned([*self._program, *words], self.log, env=self.environment))

    def serve(self, command: str = "up") -> Web:
        """Start `up` or `web` on a free port, and wait until it answers."""
        port = free_port()
        web = Web(self.spawn(command, "--port", str(port)), port)
        wait_until_up(f"handrail {command}", lambda: web.health() == 200, web.process, self.log)
        return web
