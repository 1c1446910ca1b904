"""Bringing an earlier version's rows up to date, by the same migrations as a database in use.

That happens in a scratch database, so the real one is still filled in a single transaction, or not at all.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.contrib.contenttypes.models import ContentType
from django.core.management import CommandError, call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState
from django.db.utils import ConnectionHandler

from config import datadir
from config.backups import rows


def applied() -> list[str]:
    return sorted(f"{app}.{name}" for app, name in MigrationRecorder(connection).applied_migrations())


@contextmanager
def up_to_date(lines: IO[str], migrations: list[str]) -> Iterator[IO[str]]:
    """Yield the rows as this version has them. `lines` are from a version that had applied `migrations`."""
    if unknown := sorted(set(migrations) - set(applied())):
        raise CommandError(f"The backup is from a later version of Handrail (it has {unknown[0]}). Upgrade first.")
    if migrations == applied():
        yield lines
        return
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=datadir.data_dir()) as upgraded:
        with _scratch_database():
            _set_up_as_it_was(lines, set(migrations))
            call_command("migrate", verbosity=0, skip_checks=True)
            rows.dump(upgraded)
        upgraded.seek(0)
        yield upgraded


def migrate_only(migrations: set[str]) -> ProjectState:
    """Set an empty database up as a version with these migrations did, which may be from before a squash."""
    recorder = MigrationRecorder(connection)
    for name in migrations:
        recorder.record_applied(*name.split("."))
    executor = MigrationExecutor(connection)  # it chooses between a squash and its steps by what is recorded
    recorder.flush()
    executor.loader.applied_migrations = {}
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return executor.migrate([], [step for step in everything if str(step[0]) in migrations])


def _set_up_as_it_was(lines: IO[str], migrations: set[str]) -> None:
    state = migrate_only(migrations)
    with transaction.atomic():
        rows.load(lines, state.apps)


@contextmanager
def _scratch_database() -> Iterator[None]:
    """Put an empty SQLite database in place of the default one, which is what migrations' own queries use."""
    # SQLite keeps a database with no name in a temporary file, which is gone however this process ends.
    nameless = {"ENGINE": "django.db.backends.sqlite3", "NAME": "file:"}
    real, scratch = connections[DEFAULT_DB_ALIAS], ConnectionHandler({DEFAULT_DB_ALIAS: nameless})[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = scratch
    try:
        yield
    finally:
        scratch.close()
        connections[DEFAULT_DB_ALIAS] = real
        ContentType.objects.clear_cache()
