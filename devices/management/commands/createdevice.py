import json
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from devices.management.names import checked, pool_named
from devices.models import Device

MAX_COUNT = 100_000


class Command(BaseCommand):
    help = "Register phones, and print each one's token once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--pool", default="default", help="made if new (default: default)")
        parser.add_argument("--count", type=int, default=1, help="how many; several are NAME-1, NAME-2 and so on")

    def handle(self, *args: Any, **options: Any) -> None:
        name, count = checked(Device, "name", options["name"]), options["count"]
        if not 1 <= count <= MAX_COUNT:
            raise CommandError(f"--count takes a number from 1 to {MAX_COUNT:,}.")
        names = [name] if count == 1 else [f"{name}-{number}" for number in range(1, count + 1)]
        checked(Device, "name", names[-1])
        with transaction.atomic():
            pool = pool_named(options["pool"])
            registered = [Device.register(name, pool) for name in names]
        for device, token in registered:
            self.stdout.write(json.dumps({"device_id": str(device.pk), "token": token}))
