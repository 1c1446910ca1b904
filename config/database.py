"""Makes sure that the database is there, up to date, and sealed under this secret key."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from config import datadir, secret_key
from devices.host import collect_less_often
from tasks.lifecycle import forgetting

ADVISORY_LOCK = int.from_bytes(b"handrail")
TRY_LOCK_EVERY_S = 0.1


def prepare(upgrade: bool = False) -> None:
    with exclusively():
        migrate(upgrade)
        secret_key.check()


def migrate(upgrade: bool = False) -> None:
    """Set up an empty database. One in use changes only on `upgrade`, as older processes may still be serving it."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if executor.loader.applied_migrations and not upgrade:
        raise ImproperlyConfigured("The database has unapplied migrations. Run `handrail migrate`, then try again.")
    collect_less_often()  # each step builds all models anew, and collecting the last ones took a third of the time
    call_command("migrate", verbosity=0, skip_checks=True)


@contextmanager
def exclusively() -> Iterator[None]:
    """Hold the set-up lock. Processes that start together take turns, so that each migration runs once."""
    with _postgres_lock() if settings.DATABASE_URL else _sqlite_lock():
        yield
    connection.close()


def close() -> None:
    """Leave everything in the SQLite file itself, for whoever copies it without its write-ahead log."""
    if not settings.DATABASE_URL:
        forgetting.forget_secrets()
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA busy_timeout=2000")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def _postgres_lock() -> Iterator[None]:
    """An advisory lock of a transaction. Behind a pooler a session is shared, and outlives this process."""
    try:
        # Not from the pool, which would wait out its timeout and then hide the reason.
        session = psycopg.connect(**connection.get_connection_params())
    except psycopg.Error as error:
        reason = str(error).strip().partition("\n")[0]
        raise ImproperlyConfigured(f"PostgreSQL cannot be reached ({reason}). Check DATABASE_URL.") from None
    with session:
        session.prepare_threshold = None
        # Those who wait hold no transaction, or they could take up all of a pooler's sessions.
        while session.execute("SELECT pg_try_advisory_xact_lock(%s)", [ADVISORY_LOCK]).fetchone() != (True,):
            session.rollback()
            time.sleep(TRY_LOCK_EVERY_S)
        session.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


@contextmanager
def _sqlite_lock() -> Iterator[None]:
    with datadir.locked("migrating"):
        try:
            connection.ensure_connection()
        except DatabaseError as error:
            raise ImproperlyConfigured(
                f"{connection.settings_dict['NAME']} cannot be opened ({error}). "
                "Check its permissions and the disk, or restore a backup."
            ) from None
        yield
