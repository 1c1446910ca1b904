"""Users, keys and devices for a run."""

from bench.processes import Site
from bench.tools import Json

USER = "bench"

_ISSUE_KEYS = """
import json
user = User.objects.get(username={user!r})
for _ in range({count}):
    print(json.dumps({{"key": ApiKey.issue(user)[1]}}))
"""
_LOG_IN = f"""
import json
from django.test import Client
client = Client()
client.force_login(User.objects.get(username={USER!r}), "django.contrib.auth.backends.ModelBackend")
print(json.dumps({{name: cookie.value for name, cookie in client.cookies.items()}}))
"""


def set_up(site: Site, *, devices: int, keys: int, admin: bool = False) -> tuple[list[Json], list[str]]:
    site.add_user(USER, *(["--admin"] if admin else []))
    issued = site.run("shell", "--command", _ISSUE_KEYS.format(user=USER, count=keys))
    return site.add_devices(devices), [line["key"] for line in issued]


def log_in(site: Site) -> dict[str, str]:
    """Returns a browser's cookies."""
    (cookies,) = site.run("shell", "--command", _LOG_IN)
    return dict(cookies)
