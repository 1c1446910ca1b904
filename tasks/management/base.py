"""What the commands share."""

from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError

from devices.models import Pool
from tasks.lifecycle import BadInput, Refusal


class TasksCommand(BaseCommand):
    """A refusal ends it with that message, and no traceback."""

    requires_system_checks = []  # they would load every page, which doubles the time to a refusal

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None


def find_pool(name: str | None = None) -> Pool:
    name = name or "default"
    if pool := Pool.objects.filter(name=name).first():
        return pool
    raise BadInput(f"No pool is named {name!r}. Name one with --pool; `createdevice` makes one.")


def find_user(name: str) -> User:
    if user := User.objects.filter(username=name).first():
        return user
    raise BadInput(f"No user is named {name!r}.")
