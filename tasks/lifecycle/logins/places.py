"""Reading what an operator says a login is for. Guessing wrongly could give it to whoever owns the other reading."""

import re

from devices.protocol import MAX_NAME_CHARS
from devices.sites import has_public_suffix, login_site_of
from tasks.lifecycle.refusals import BadInput

_PACKAGE = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", re.ASCII)
_GENERIC = ("com", "org", "net")
_STARTS_A_PACKAGE = (*_GENERIC, "sim")


def app_or_site(given: str) -> dict[str, str]:
    """A stored login's `app` and `site`."""
    given = given.strip()
    package = given.removeprefix("app:")
    if len(given) <= MAX_NAME_CHARS:
        if _PACKAGE.fullmatch(package) and (package != given or _is_package(package)):
            return {"app": package, "site": ""}
        if site := login_site_of(given):
            return {"app": "", "site": site}
    raise BadInput("Give an app's package, such as com.example.bank, or a site's address, such as https://example.com.")


def _is_package(name: str) -> bool:
    """A package starts with what ends a domain, so de.example.app can be read either way."""
    first, *_, last = name.lower().split(".")
    if first in _STARTS_A_PACKAGE or not has_public_suffix(name):
        return True
    if len(first) == 2 and last not in _GENERIC:
        raise BadInput(f"{name} could be an app or a site. Write app:{name} or https://{name}.")
    return False
