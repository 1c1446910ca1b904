import json
import sys
from typing import Any

from django.core.management import CommandError, CommandParser

from devices.ids import lookup_id
from devices.management.names import checked
from devices.models import Device, Pool
from tasks import lifecycle
from tasks.lifecycle import Actor, LoginValues, app_or_site
from tasks.management.base import TasksCommand, find_pool, find_user
from tasks.models import ActorKind, StoredLogin

EXAMPLE = '{"email": "…", "password": "…", "totp": "an authenticator\'s seed, if there is one"}'
MAX_INPUT_BYTES = 100_000
AT_THE_SERVER = Actor(ActorKind.SYSTEM, "the server's admin")


class Command(TasksCommand):
    help = f"Store a login that answers one app's or site's own request. Standard input gives its values: {EXAMPLE}"

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--app", required=True, metavar="PACKAGE_OR_SITE", help="such as com.example.bank or https://example.com"
        )
        parser.add_argument("--pool", help="(default: the phone's, or else default)")
        parser.add_argument("--device", metavar="ID", help="only for this phone")
        parser.add_argument("--user", help="the operator who gives it. It ends when they leave the pool")
        parser.add_argument("--replace", action="store_true", help="replace the login that is stored there")

    def handle(self, *args: Any, **options: Any) -> None:
        pool, device = _place(options["pool"], options["device"])
        place = {"pool": pool, "device": device, **app_or_site(options["app"])}
        login = StoredLogin(name=checked(StoredLogin, "name", options["name"]), **place)
        present = StoredLogin.objects.filter(**place).first()
        if present and not options["replace"]:
            raise CommandError(f"The login {present.name!r} is stored there already. Add --replace to replace it.")
        giver = AT_THE_SERVER if options["user"] is None else Actor.for_user(find_user(options["user"]))
        lifecycle.store_login(giver, login, LoginValues.from_fields(_read_fields()), present.pk if present else None)
        bound = {"site": login.site} if login.site else {"app": login.app}
        self.stdout.write(json.dumps({"login_id": str(login.pk), **bound}))


def _place(pool_name: str | None, device_id: str | None) -> tuple[Pool, Device | None]:
    if device_id is None:
        return find_pool(pool_name), None
    device = Device.objects.filter(pk=lookup_id(device_id), retired_at=None).first()
    if device is None:
        raise CommandError(f"No phone in service has the id {device_id!r}. Its page in the admin shows its id.")
    if pool_name not in (None, device.pool.name):
        raise CommandError(f"That phone is in the pool {device.pool.name!r}. Leave out --pool.")
    return device.pool, device


def _read_fields() -> dict[str, object]:
    if sys.stdin.isatty():
        raise CommandError(f"Pipe the values in, so that they do not show in this terminal: {EXAMPLE}")
    wanted = f"Standard input must be one JSON object, such as {EXAMPLE}"
    try:
        fields = json.loads(sys.stdin.buffer.read(MAX_INPUT_BYTES))
    except json.JSONDecodeError as error:
        raise CommandError(f"{error.msg} at line {error.lineno}, column {error.colno}. {wanted}") from None
    except UnicodeDecodeError:
        raise CommandError("Standard input is not UTF-8. Save the file in that encoding.") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise CommandError(wanted)
    return fields
