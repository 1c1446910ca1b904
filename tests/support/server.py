"""Handrail as real processes, with a data folder and a database of their own."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from bench.loopback import free_port
from tests.support import databases
from tests.support.cast import PASSWORD
from tests.support.clients import McpClient, SocketPhone

HANDRAIL = str(Path(sys.executable).with_name("handrail"))
GRACE_S = 2


def eventually(condition, timeout_s=30):
    """The condition's value, once it is truthy."""
    give_up_at = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "the condition never held"
        time.sleep(0.05)
    return value


class Server:
    """On PostgreSQL and Redis if the tests are, unless `embedded`. Use it in a `with`, then `start` it.

    Its database holds no rows. It has its tables already, unless `migrated` is off, as on a first run.
    """

    def __init__(self, folder, embedded=False, migrated=True, **env):
        self.folder, self.port, self._migrated = folder, free_port(), migrated
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = folder / "server.log"
        self.processes = []
        self.program = HANDRAIL  # or an earlier version's
        dropped = {"DJANGO_SETTINGS_MODULE", *(("DATABASE_URL", "REDIS_URL") if embedded else ())}
        self.env = {name: value for name, value in os.environ.items() if name not in dropped}
        self.env |= {"HANDRAIL_DATA_DIR": str(folder / "data"), "HANDRAIL_OFFLINE_GRACE_S": str(GRACE_S), **env}
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        if cluster := self.env.get("DATABASE_URL"):
            template = databases.postgres_template() if self._migrated else "template1"
            self.env["DATABASE_URL"] = self._cleanup.enter_context(databases.scratch_postgres(cluster, template))
        elif self._migrated:
            databases.copy_sqlite_template(self.folder / "data" / databases.SQLITE_FILE)
        return self

    def __exit__(self, *exception):
        self.stop(signal.SIGKILL)
        self._cleanup.close()

    def spawn(self, *words, **env):
        """Any long-running `handrail` command. It is stopped with the server."""
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [self.program, *words], env=self.env | env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.processes.append(process)
        return process

    def start(self, *options, command="up"):
        self.process = self.spawn(command, "--port", str(self.port), *options)
        eventually(self._serving, 240)
        return self

    def _serving(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", trust_env=False).status_code == 200

    def stop(self, how=signal.SIGTERM):
        for process in self.processes:
            process.send_signal(how)
        while self.processes:
            self.processes.pop().wait(30)

    def run(self, *words, stdin="", check=True):
        done = subprocess.run([self.program, *words], env=self.env, input=stdin, text=True, capture_output=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def evaluate(self, code):
        """Run Python beside the server, with its models at hand; returns the value of `result`."""
        if not hasattr(self, "_shell"):
            self._shell = self._cleanup.enter_context(
                subprocess.Popen(
                    [sys.executable, Path(__file__).with_name("backstage.py")],
                    env=self.env | {"PYTHONSAFEPATH": "1"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
        print(json.dumps(code), file=self._shell.stdin, flush=True)
        reply = json.loads(self._shell.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def team(self):
        return Team(self)


class Team(contextlib.ExitStack):
    """A pool of its own, with a user (`name`, PASSWORD) and their `key`; `call` is their MCP client."""

    def __init__(self, server):
        super().__init__()
        self.server, self.name = server, f"team-{secrets.token_hex(3)}"
        self.key = self.add_user(self.name)
        self.call = self.enter_context(McpClient(server.url, self.key))

    def add_user(self, name, **flags):
        """Returns their key."""
        return self.server.evaluate(f"result = add_user({name!r}, {self.name!r}, {PASSWORD!r}, **{flags!r})")

    def add_device(self, name="Pixel"):
        """Returns its id and token."""
        return self.server.evaluate(f"result = add_device({name!r}, {self.name!r})")

    def phone(self, name="Pixel", **hello):
        phone = SocketPhone(self.server.url, *self.add_device(name))
        self.callback(phone.hang_up)
        return phone.connect(**hello)
