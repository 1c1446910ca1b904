"""Writing the zip file, and reading it back."""

import contextlib
import io
import json
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.contrib.contenttypes.models import ContentType
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.core.management.color import no_style
from django.db import connection, transaction

from config import datadir, environment, secret_key
from config.backups import logins, rows, versions
from devices.models import Pool
from tasks.models import Installation, Lease

MIGRATIONS, ROWS, FILES = "migrations.json", "rows.jsonl", "files/"


def write(file: IO[bytes]) -> int:
    """Write a backup. Returns how many stored logins the server holds."""
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        with _snapshot():
            archive.writestr(MIGRATIONS, json.dumps(versions.applied()))
            with io.TextIOWrapper(archive.open(ROWS, "w", force_zip64=True), "utf-8") as lines:
                rows.dump(lines)
            login_count = logins.write(archive)
        # Files go second, so that each row's file has been written by now.
        for name in _stored_files():
            with contextlib.suppress(FileNotFoundError), default_storage.open(name) as stored:  # retention goes on
                archive.writestr(FILES + name, stored.read(), ZIP_STORED)
        for name in _generated_keys():
            if (path := datadir.data_dir() / name).exists():
                archive.writestr(name, path.read_bytes())
    return login_count


@contextlib.contextmanager
def restoring(archive: ZipFile) -> Iterator[None]:
    """Fill the empty database. What is done within is part of the same transaction."""
    if not {MIGRATIONS, ROWS} <= set(archive.namelist()):
        raise BadZipFile
    if User.objects.exists() or Pool.objects.exists():
        raise CommandError("This database is in use. Restore into a new HANDRAIL_DATA_DIR or an empty database.")
    if damaged := archive.testzip():
        raise CommandError(f"The backup is damaged, at {damaged!r}.")
    with (
        io.TextIOWrapper(archive.open(ROWS), "utf-8") as saved,
        versions.up_to_date(saved, json.loads(archive.read(MIGRATIONS))) as lines,
        transaction.atomic(),
    ):
        _restore_rows(lines)
        yield
        _restore_files(archive)


def _restore_rows(lines: IO[str]) -> None:
    for made_by_setup in (Permission, ContentType, Installation, Lease):
        made_by_setup._base_manager.all().delete()
    rows.load(lines)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
            cursor.execute(statement)


def _restore_files(archive: ZipFile) -> None:
    keys = [name for name in _generated_keys() if name in archive.namelist()]
    if datadir.SECRET_KEY not in keys:
        secret_key.check()
    for name in archive.namelist():
        if name.startswith(FILES):
            default_storage.save(name.removeprefix(FILES), ContentFile(archive.read(name)))
    for name in keys:
        datadir.replace_key(name, archive.read(name))


@contextlib.contextmanager
def _snapshot() -> Iterator[None]:
    """Read one moment's rows, holding up no writer. On SQLite, `atomic` would take the write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield


def _generated_keys() -> list[str]:
    return [datadir.PHONES_KEY, *([] if environment.text("HANDRAIL_SECRET_KEY") else [datadir.SECRET_KEY])]


def _stored_files(folder: str = "") -> Iterator[str]:
    with contextlib.suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (str(PurePosixPath(folder, name)) for name in files)
        for name in folders:
            yield from _stored_files(str(PurePosixPath(folder, name)))
