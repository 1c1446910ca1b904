"""Users, keys and devices for a run."""

import secrets

from bench.processes import Site
from bench.speed.clients import Json

USER = "bench"

_ISSUE_KEYS = """
import json
user = User.objects.get(username={user!r})
for _ in range({count}):
    print(json.dumps({{"key": ApiKey.issue(user)[1]}}))
"""


def set_up(site: Site, *, devices: int, keys: int) -> tuple[list[Json], list[str]]:
    site.run("createuser", USER, "--password-stdin", stdin=secrets.token_hex())
    issued = site.run("shell", "--command", _ISSUE_KEYS.format(user=USER, count=keys))
    return site.run("createdevice", "phone", "--count", str(devices)), [line["key"] for line in issued]
