import json
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from devices.management.names import checked
from devices.models import ApiKey


class Command(BaseCommand):
    help = "Make a key for an MCP client, and print it once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="", help="what the key is for")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username=options["user"], is_active=True).first()
        if user is None:
            raise CommandError(f"No active user is named {options['user']!r}. Add one with `createuser`.")
        _, secret = ApiKey.issue(user, checked(ApiKey, "name", options["name"]))
        self.stdout.write(json.dumps({"key": secret}))
