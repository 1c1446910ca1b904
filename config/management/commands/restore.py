import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.utils import timezone

from config import backups, database
from devices.models import Device
from tasks import lifecycle
from tasks.models import Lease


class Command(BaseCommand):
    help = "Read a backup into an empty SQLite or PostgreSQL database, and pause every phone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--no-pause", action="store_true", help="only if no server has run since the backup, as in a move"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path: Path = options["file"]
        try:
            with ZipFile(path) as archive, database.exclusively():
                if not {backups.MIGRATIONS, backups.ROWS} <= set(archive.namelist()):
                    raise BadZipFile
                database.migrate()
                if Lease.objects.filter(expires_at__gt=timezone.now()).exists():
                    raise CommandError("A server is running on this database. Stop it first.")
                with transaction.atomic():
                    backups.restore(archive)
                    if not options["no_pause"]:
                        for device_id in Device.objects.filter(retired_at=None).values_list("pk", flat=True):
                            lifecycle.pause_device(lifecycle.SYSTEM, device_id)
        except (BadZipFile, zlib.error):
            raise CommandError(f"{path} is not a whole backup from `handrail backup`.") from None
        except OSError as error:
            raise CommandError(f"{path} could not be restored: {error}") from None
        self.stdout.write(f"Restored {path}.")
        if not options["no_pause"]:
            self.stdout.write(
                "Every phone is paused, because work done since the backup would be done again. "
                "Look over the open handoffs and batches, then resume the phones in the admin."
            )
