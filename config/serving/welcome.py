"""What `handrail up` prints once it serves."""

import io
import secrets

import segno
from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from devices.models import ApiKey, DefaultDevice, Device, Pool
from tasks.commandline import server_command
from tasks.links import mcp_url

USERNAME = "admin"
GENERATED = "generated"  # starts the salt of a password that no person chose


def greeting(phone: Device | None, lan: bool) -> str:
    """The text to print. With a phone of its own the server is being tried out, so this makes a login and a key."""
    lines = ["Handrail is running. Ctrl-C stops it.", "", f"  Console   {settings.BASE_URL}/"]
    if phone:
        lines += [*_way_in(phone), "", *_who_approves(phone.pool)]
    else:
        lines.append(f"  MCP       {mcp_url()}")
        if not User.objects.exists():
            add_yourself = server_command("createuser", "NAME", "--admin")
            lines += ["", f"Nobody can log in yet. Add yourself with: {add_yourself}"]
    if lan:
        lines += ["", "Scan this with a phone on the same network:", _qr_code(f"{settings.BASE_URL}/")]
        lines.append("This is plain HTTP, so passwords travel unencrypted. It suits only a network that you trust.")
    connection.close()
    return "\n".join(["", *lines, ""])


@transaction.atomic
def _way_in(phone: Device) -> list[str]:
    user, is_new = User.objects.get_or_create(username=USERNAME, defaults={"is_staff": True, "is_superuser": True})
    if not user.is_active:
        return [f"  Login     {USERNAME} is disabled. Use a login and a key of your own."]
    user.pools.add(phone.pool)
    DefaultDevice.objects.update_or_create(user=user, defaults={"device": phone})
    _, key = ApiKey.issue(user, f"Printed on {timezone.now():%Y-%m-%d %H:%M} UTC")
    return [
        f"  Login     {USERNAME}",
        f"  Password  {_password(user, is_new)}",
        f"  Key       {key}",
        f"  Data      {settings.DATA_DIR}",
        "",
        "To connect an MCP client, such as Claude Code:",
        "",
        f'  claude mcp add --transport http handrail {mcp_url()} --header "Authorization: Bearer {key}"',
        *([] if is_new else ["", "Keys from earlier runs still work, until you revoke them in the console."]),
    ]


def _who_approves(pool: Pool) -> list[str]:
    lines = []
    if trusting := Pool.objects.filter(callers_approve=Pool.CallersApprove.EVERYTHING).values_list("name", flat=True):
        lines += [
            f"Callers approve everything, payments included, in these pools: {', '.join(trusting)}.",
            "That suits simulated phones. To change it:",
            f"  {server_command('setpool', trusting[0], '--callers-approve', Pool.CallersApprove.NO_MONEY)}",
        ]
    if pool.callers_approve != Pool.CallersApprove.EVERYTHING:
        lines.append(f"In the pool {pool.name}, payments wait for a person in the console.")
    return lines


def _password(user: User, is_new: bool) -> str:
    """Set a new password, as only a hash of the last is kept. One that has been used or chosen is left alone."""
    if not is_new and (user.last_login or f"${GENERATED}" not in user.password):
        return f"(as before; `{server_command('changepassword', USERNAME)}` sets another)"
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    user.password = make_password(password, GENERATED + secrets.token_hex(16))
    user.save(update_fields=["password"])
    return password


def _qr_code(url: str) -> str:
    drawing = io.StringIO()
    segno.make(url, micro=False).terminal(drawing, compact=True)
    return drawing.getvalue()
