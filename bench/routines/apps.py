"""Installs, seeds, runs and resets the outside apps, and reads their records."""

import fcntl
import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from bench.loopback import PATIENCE_S, free_port, listens, spawned, wait_until_up
from bench.routines import cast

HERE = Path(__file__).parent
CACHE = user_cache_path("handrail-bench") / "routines"
UV = Path(sys.executable).with_name("uv")

Record = dict[str, Any]
Records = dict[str, dict[int, Record]]  # by table, then by rowid


@dataclass(frozen=True)
class App:
    """An app whose `package` holds `pins.txt` and `site.py`. That runs in the app's environment and folder."""

    name: str
    package: str
    about: str
    sign_out: str  # SQL that ends every session
    bookkeeping: tuple[str, ...]  # patterns for the `table.column`s that are no record: sessions, logs, times of change
    start: str = "/"
    username: str = cast.USERNAME
    database: str = "db.sqlite"
    npm: tuple[str, ...] = ()

    @property
    def host(self) -> str:
        return f"{self.name}.localhost"

    @property
    def folder(self) -> Path:
        return HERE.parents[1].joinpath(*self.package.split("."))

    @cached_property
    def home(self) -> Path:
        return CACHE / _digest((self.folder / "pins.txt").read_text(), *self.npm)

    @cached_property
    def seed(self) -> Path:
        sources = [self.folder / "site.py", HERE / "cast.py", HERE / "django_site.py"]
        return self.home / _digest(*(source.read_text() for source in sources))

    def command(self, *words: str) -> list[str]:
        return [str(self.home / "bin" / "python"), "-m", f"{self.package}.site", *words]


@dataclass(frozen=True)
class Running:
    app: App
    port: int
    folder: Path

    def reset(self) -> None:
        """Put the seeded records back, which also signs everyone out."""
        with closing(sqlite3.connect(self.app.seed / self.app.database)) as seed, self._database() as live:
            seed.backup(live)
        self.sign_out()

    def sign_out(self) -> None:
        with self._database() as live:
            live.executescript(self.app.sign_out)

    def records(self) -> Records:
        return read_records(self.folder / self.app.database)

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.folder / self.app.database, timeout=PATIENCE_S))


def read_records(database: Path) -> Records:
    with closing(sqlite3.connect(database, timeout=PATIENCE_S)) as connection:
        connection.row_factory = sqlite3.Row
        connection.execute("BEGIN")
        listed = connection.execute("SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT wr").fetchall()
        return {
            table: {row[0]: dict(row) for row in connection.execute(f'SELECT rowid AS _row, * FROM "{table}"')}
            for (table,) in listed
            if not table.startswith("sqlite_")
        }


def install(app: App) -> None:
    """Install and seed the app, unless the cache has it."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with app.home.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (app.home / "installed").exists():
            print(f"Installing the app {app.name} into {app.home}", file=sys.stderr)
            subprocess.run([UV, "venv", "--quiet", "--clear", "--python", sys.executable, app.home], check=True)
            subprocess.run([UV, "pip", "sync", "--quiet", "--python", app.home, app.folder / "pins.txt"], check=True)
            if app.npm:
                npm = ["npm", "install", "--silent", "--ignore-scripts", "--install-strategy=shallow"]
                subprocess.run([*npm, "--prefix", app.home, *app.npm], check=True)
            (app.home / "installed").touch()
        if not app.seed.exists():
            print(f"Seeding the app {app.name}", file=sys.stderr)
            building = app.home / "building"
            shutil.rmtree(building, ignore_errors=True)
            building.mkdir()
            subprocess.run(app.command("seed"), cwd=building, env=_environment(), check=True)
            building.rename(app.seed)


@contextmanager
def running(app: App, scratch: Path) -> Iterator[Running]:
    """The app, on a copy of its seed in `scratch`."""
    install(app)
    folder, port = shutil.copytree(app.seed, scratch / app.name), free_port()
    log = scratch / f"{app.name}.log"
    with spawned(app.command("serve", str(port)), log, cwd=folder, env=_environment()) as process:
        wait_until_up(f"The app {app.name}", lambda: listens(port), process, log)
        yield Running(app, port, folder)


def _environment() -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(HERE.parents[1]),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "PYTHONWARNINGS": "ignore",
    }


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
