"""The processes of a run, each restarted when it dies, as a supervisor would."""

import asyncio
import signal
import subprocess
import sys
from pathlib import Path

from bench.loopback import free_port
from bench.processes import Site

PROJECT = Path(__file__).resolve().parents[2]
POLL_S = 0.1
GREETINGS = {
    "up": "/v1/mcp",
    "web": "Serving",
    "worker": "The worker is running.",
    "beat": "Beat is running.",
    "phones": "The phones are running.",
    "fated_phones": "The phones are running.",
}


class Member:
    def __init__(self, site: Site, kind: str, number: int, *arguments: str) -> None:
        self.kind, self.name = kind, f"{kind}-{number}"
        self.port = free_port() if kind in ("up", "web") else None
        self.ready = asyncio.Event()
        self.crashes: list[str] = []
        self._site = site
        self._words = [kind, *arguments, *(["--port", str(self.port)] if self.port else [])]
        self._log = site.folder / f"{self.name}.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._wanted = asyncio.Event()
        self._wanted.set()

    async def supervise(self) -> None:
        """One that starts while PostgreSQL or Redis is down says so and exits, which is no crash."""
        try:
            while await self._wanted.wait():
                process, log_size = self._spawn()
                while process.poll() is None:
                    if not self.ready.is_set() and self._wanted.is_set() and self._has_greeted(log_size):
                        self.ready.set()
                    await asyncio.sleep(POLL_S)
                if self.ready.is_set():
                    self.crashes.append(f"{self.name} exited by itself with status {process.returncode}")
                self._end()
        finally:
            self._end()

    async def kill(self, down_s: float) -> None:
        self._wanted.clear()
        self._end()
        await asyncio.sleep(down_s + POLL_S)
        self._wanted.set()
        await self.ready.wait()

    async def freeze(self, seconds: float) -> None:
        assert self._process
        await freeze(self._process, seconds)

    def _spawn(self) -> tuple[subprocess.Popen[bytes], int]:
        with self._log.open("ab") as log:
            size = log.tell()
            self._process = subprocess.Popen(
                [sys.executable, "-m", "bench.chaos.launch", *self._words],
                env=self._site.environment,
                cwd=PROJECT,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        return self._process, size

    def _has_greeted(self, since: int) -> bool:
        with self._log.open("rb") as log:
            log.seek(since)
            return GREETINGS[self.kind].encode() in log.read()

    def _end(self) -> None:
        self.ready.clear()
        if self._process:
            with self._process:
                self._process.kill()


async def freeze(process: subprocess.Popen[bytes], seconds: float) -> None:
    process.send_signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(seconds)
    finally:
        process.send_signal(signal.SIGCONT)
