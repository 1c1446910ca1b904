"""A throw-away Handrail made of real processes, for benchmarks and fault runs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import httpx2

from bench.services import free_port

HANDRAIL = [sys.executable, "-c", "from config.cli import main; main()"]
PATIENCE_S = 120


@dataclass(frozen=True)
class Web:
    process: subprocess.Popen[bytes]
    port: int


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
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def stop(self) -> None:
        for process in self._processes:
            process.send_signal(signal.SIGKILL)
        while self._processes:
            self._processes.pop().wait()

    def run(self, *words: str, stdin: str = "") -> list[Any]:
        """Run a command to its end; returns the JSON lines that it printed."""
        done = subprocess.run(
            [*self._program, *words], env=self.environment, input=stdin, text=True, capture_output=True
        )
        if done.returncode:
            raise RuntimeError(f"handrail {words[0]} failed:\n{done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]

    def spawn(self, *words: str, program: list[str] | None = None) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*(program or self._program), *words],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def serve(self, command: str = "up") -> Web:
        """Start `up` or `web` on a free port, and wait until it answers."""
        port = free_port()
        process = self.spawn(command, "--port", str(port))
        give_up_at = time.monotonic() + PATIENCE_S
        with httpx2.Client(trust_env=False) as client:
            while process.poll() is None and time.monotonic() < give_up_at:
                with contextlib.suppress(httpx2.TransportError):
                    if client.get(f"http://127.0.0.1:{port}/healthz").status_code == 200:
                        return Web(process, port)
                time.sleep(0.2)
        raise RuntimeError(f"handrail {command} did not start:\n{self.log.read_text()[-3000:]}")
