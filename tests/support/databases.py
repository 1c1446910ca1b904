"""Databases for tests. Migrating takes many seconds, so a run does it once and copies the result."""

import contextlib
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from django.core.files import locks

SQLITE_FILE = "handrail.sqlite3"
FOLDER = "TEST_TEMPLATES"  # the variable that tells the run's workers where they are


@contextlib.contextmanager
def keeping_templates():
    """Around a whole run. Each template is made when a test first needs it."""
    with tempfile.TemporaryDirectory(prefix="handrail_template_") as folder:
        os.environ[FOLDER] = folder
        yield
        if Path(folder, "postgres.lock").exists():
            _execute(os.environ["DATABASE_URL"], f"DROP DATABASE IF EXISTS {Path(folder).name} WITH (FORCE)")


def copy_sqlite_template(path):
    with _first_turn("sqlite") as is_first:
        if is_first:
            _migrate(DATABASE_URL="")
    Path(path).parent.mkdir(mode=0o700, exist_ok=True)
    shutil.copy(_folder() / SQLITE_FILE, path)


def postgres_template():
    """Its name, in the cluster at DATABASE_URL."""
    cluster, name = os.environ["DATABASE_URL"], _folder().name
    with _first_turn("postgres") as is_first:
        if is_first:
            _execute(cluster, f"CREATE DATABASE {name}")
            _migrate(DATABASE_URL=_url_of(cluster, name))
    return name


@contextlib.contextmanager
def scratch_postgres(cluster, template):
    """The URL of a new database."""
    name = f"handrail_{secrets.token_hex(4)}"
    _execute(cluster, f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield _url_of(cluster, name)
    finally:
        _execute(cluster, f"DROP DATABASE {name} WITH (FORCE)")


def _folder():
    return Path(os.environ[FOLDER])


@contextlib.contextmanager
def _first_turn(name):
    """Whether no worker has been through here yet. The others wait meanwhile."""
    done = _folder() / f"{name}.done"
    with done.with_suffix(".lock").open("a") as lock:
        locks.lock(lock, locks.LOCK_EX)
        yield not done.exists()
        done.touch()


def _migrate(**env):
    # Unlike `handrail up`, this ties the database to no secret key, so each copy can have its own.
    command = [Path(sys.executable).with_name("handrail"), "migrate", "--verbosity", "0", "--skip-checks"]
    subprocess.run(command, env=os.environ | {"HANDRAIL_DATA_DIR": str(_folder())} | env, check=True)


def _url_of(cluster, name):
    return urlsplit(cluster)._replace(path=f"/{name}").geturl()


def _execute(cluster, statement):
    with psycopg.connect(cluster, autocommit=True) as session:
        session.execute(statement)
