"""A throw-away PostgreSQL and Redis on free loopback ports, for tests, benchmarks and fault runs.

`python -m bench.services COMMAND...` runs a command with DATABASE_URL and REDIS_URL set to a fresh pair.
"""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import psycopg
import redis

from bench.loopback import PATIENCE_S, free_port, wait_until_up


class Service(ABC):
    """Runs for the length of a `with`. It keeps its port, and PostgreSQL its data, across restarts."""

    url: str
    STOP: signal.Signals
    KILL: signal.Signals

    def __init__(self) -> None:
        self.port = free_port()
        self.password = secrets.token_hex(12)  # loopback is open to every user of the machine
        self.process: subprocess.Popen[bytes] | None = None
        self._account: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix=f"handrail-{type(self).__name__.lower()}-"))
        try:
            self._set_up()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        """Returns once it answers."""
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self._command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.folder, **self._account
            )
        wait_until_up(type(self).__name__, self._answers, self.process, self.folder / "log")

    def stop(self) -> None:
        self._end(self.STOP)

    def kill(self) -> None:
        """As a crash would: with no chance to save anything."""
        self._end(self.KILL)

    def _end(self, how: signal.Signals) -> None:
        if self.process is not None:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)  # it may have been frozen
            self.process.wait(PATIENCE_S)
            self.process = None

    def _shun_root(self) -> None:
        """For a program that refuses to run as root."""
        if os.geteuid() == 0:
            self._account = {"user": "nobody", "extra_groups": []}

    def _hand_over_folder(self) -> None:
        if self._account:
            for path in (self.folder, *self.folder.iterdir()):
                shutil.chown(path, self._account["user"])

    @abstractmethod
    def _set_up(self) -> None: ...

    @abstractmethod
    def _command(self) -> list[str]: ...

    @abstractmethod
    def _answers(self) -> bool: ...


class Postgres(Service):
    """Durable, as in production, unless told otherwise: `Postgres(fsync="off")`."""

    STOP = signal.SIGINT  # "fast": does not wait for clients
    KILL = signal.SIGQUIT  # "immediate": recovers from its log; SIGKILL would also strand its children

    def __init__(self, **settings: object) -> None:
        super().__init__()
        self.url = self._url_of("postgres")
        self._settings = {"max_connections": 300, **settings}
        self._shun_root()

    def create_database(self, name: str) -> str:
        """Returns its URL."""
        with psycopg.connect(self.url, autocommit=True) as session:
            session.execute(f'CREATE DATABASE "{name}"')
        return self._url_of(name)

    def _url_of(self, database: str) -> str:
        return f"postgres://postgres:{self.password}@127.0.0.1:{self.port}/{database}"

    def _set_up(self) -> None:
        (self.folder / "password").write_text(self.password)
        self._hand_over_folder()
        options = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        initdb = [_program("initdb"), *options, "--no-sync", "data"]
        subprocess.run(initdb, cwd=self.folder, stdout=subprocess.DEVNULL, check=True, **self._account)

    def _command(self) -> list[str]:
        settings = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": "", **self._settings}
        return [_program("postgres"), "-D", "data", *(f"--{name}={value}" for name, value in settings.items())]

    def _answers(self) -> bool:
        return _accepts_login(self.url)


class PgBouncer(Service):
    """In transaction mode, in front of the database at this URL."""

    STOP = signal.SIGTERM
    KILL = signal.SIGKILL

    def __init__(self, database_url: str, sessions: int) -> None:
        super().__init__()
        self._behind, self._sessions = urlsplit(database_url), sessions
        self.url = f"postgres://handrail:{self.password}@127.0.0.1:{self.port}/handrail"
        self._shun_root()

    def _set_up(self) -> None:
        behind = self._behind
        (self.folder / "users").write_text(f'"handrail" "{self.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\nhandrail = host={behind.hostname} port={behind.port or 5432} dbname={behind.path[1:]} "
            f"user={behind.username} password='{behind.password}'\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_file = users\n"
            f"pool_mode = transaction\ndefault_pool_size = {self._sessions}\nserver_round_robin = 1\n"
        )
        self._hand_over_folder()

    def _command(self) -> list[str]:
        return [_program("pgbouncer"), "pgbouncer.ini"]

    def _answers(self) -> bool:
        return _accepts_login(self.url)


class Redis(Service):
    """It saves nothing, so a restart also wipes it."""

    STOP = signal.SIGTERM
    KILL = signal.SIGKILL

    def __init__(self) -> None:
        super().__init__()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def wipe(self) -> None:
        with redis.Redis.from_url(self.url) as client:
            client.flushall()

    def _set_up(self) -> None:
        settings = f'port {self.port}\nbind 127.0.0.1\nsave ""\nrequirepass {self.password}\n'
        (self.folder / "redis.conf").write_text(settings)

    def _command(self) -> list[str]:
        return [_program("redis-server"), "redis.conf"]

    def _answers(self) -> bool:
        with contextlib.suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
            return bool(client.ping())
        return False


class Services(NamedTuple):
    postgres: Postgres
    redis: Redis

    def environment(self, database: str = "handrail") -> dict[str, str]:
        """For Handrail at the services size, on a new database of that name."""
        return {"DATABASE_URL": self.postgres.create_database(database), "REDIS_URL": self.redis.url}


@contextlib.contextmanager
def both(**postgres_settings: object) -> Iterator[Services]:
    with Postgres(**postgres_settings) as postgres, Redis() as broker:
        yield Services(postgres, broker)


def _accepts_login(url: str) -> bool:
    with contextlib.suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


def _program(name: str) -> str:
    # Debian keeps PostgreSQL's server programs off the PATH.
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if found is None:
        raise FileNotFoundError(
            f"{name} is not installed. On Debian: apt-get install postgresql redis-server pgbouncer"
        )
    return str(found)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with both(fsync="off") as services:  # for tests, which never cut the power
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | services.environment()))
