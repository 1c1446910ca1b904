from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from config import database, secret_key


class Command(BaseCommand):
    help = (
        "After the secret key is lost, make the current one the database's. What only the lost key could read is "
        "erased: notification targets, stored logins, authenticator apps, recovery codes, and secrets on their way to "
        "a phone. Users, passkeys, keys, tokens and history stay."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--erase", action="store_true", help="agree to erase what cannot be read")

    def handle(self, *args: Any, **options: Any) -> None:
        with database.exclusively():
            database.migrate()
            with transaction.atomic():
                erased = secret_key.adopt(erase_unreadable=True)
                if erased and not options["erase"]:
                    raise CommandError(f"Nothing was changed. Sealed values to erase: {erased}. Add --erase to agree.")
        self.stdout.write(f"The database now belongs to this secret key. Sealed values erased: {erased}.")
