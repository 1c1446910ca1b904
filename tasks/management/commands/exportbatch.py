import io
import sys
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from devices.ids import parse_id
from tasks.batches.export import csv_chunks
from tasks.models import Batch


class Command(BaseCommand):
    help = "Print a batch's rows and their results as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("batch_id")
        parser.add_argument(
            "--excel", action="store_true", help="as the console's download: also mark 007 and long numbers as text"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        pk = parse_id(options["batch_id"])
        batch = Batch.objects.filter(pk=pk).first() if pk else None
        if batch is None:
            raise CommandError(f"There is no batch with the id {options['batch_id']!r}.")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # whatever the locale, as the BOM promises
        for chunk in csv_chunks(batch, options["excel"]):
            self.stdout.write(chunk, ending="")
