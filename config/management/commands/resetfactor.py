from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from config import database
from tasks.revoking import reset_second_factor


class Command(BaseCommand):
    help = "Remove a user's second factors, log them out, and end their keys and connected apps."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, **options: Any) -> str:
        database.prepare()
        if (user := User.objects.filter(username=options["username"]).first()) is None:
            raise CommandError(f"No user is named {options['username']!r}.")
        reset_second_factor(user)
        return f"{user} has no second factor now. They are logged out, and their keys and connected apps are ended."
