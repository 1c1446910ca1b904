import io
import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from devices.ids import lookup_id
from tasks.batches.export import csv_chunks, write_workbook
from tasks.management.base import TasksCommand
from tasks.models import Batch


class Command(TasksCommand):
    help = "Print a batch's rows and their results as CSV, or save them as a workbook."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("batch_id")
        form = parser.add_mutually_exclusive_group()
        form.add_argument(
            "--excel", action="store_true", help="as the console's CSV: also mark 007 and long numbers as text"
        )
        form.add_argument("--xlsx", metavar="FILE", type=Path, help="save a workbook there instead")

    def handle(self, *args: Any, **options: Any) -> None:
        batch = Batch.objects.filter(pk=lookup_id(options["batch_id"])).first()
        if batch is None:
            raise CommandError(f"There is no batch with the id {options['batch_id']!r}.")
        if options["xlsx"]:
            self._save(batch, options["xlsx"])
        else:
            self._print(batch, options["excel"])

    def _save(self, batch: Batch, path: Path) -> None:
        try:
            with path.open("wb") as file:
                write_workbook(batch, file)
        except OSError as error:
            raise CommandError(f"Cannot write {str(path)!r}: {error.strerror}.") from None

    def _print(self, batch: Batch, for_excel: bool) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # whatever the locale, as the BOM promises
        for chunk in csv_chunks(batch, for_excel):
            self.stdout.write(chunk, ending="")
