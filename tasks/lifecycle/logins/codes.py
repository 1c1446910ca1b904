"""One-time codes from an authenticator's seed, which never leaves the server."""

import re
import warnings
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

import pyotp
from pyotp.exceptions import InsecureSecretWarning

from tasks.lifecycle.refusals import BadInput

SHORTEST_SEED_BYTES = 10
LONGEST_PERIOD_S = 300
LIFE_NEEDED = 1 / 3  # of its period, to be typed and sent
LIFE_NEEDED_WHEN_SLOW = 0.9

warnings.filterwarnings("ignore", category=InsecureSecretWarning)  # the service chose the seed's length, not we


@dataclass(frozen=True)
class OneTimeCode:
    digits: str = field(repr=False)
    wait_s: float  # until it is valid
    expires_at: datetime


def checked_seed(seed: str) -> str:
    try:
        generator = _generator(seed)
        if 0 < generator.interval <= LONGEST_PERIOD_S and len(generator.byte_secret()) >= SHORTEST_SEED_BYTES:
            return seed
    except (ValueError, TypeError):  # the library's message could quote the seed
        pass
    raise BadInput(
        "That is not an authenticator's seed. Give the setup key that the service shows beside its QR code (16 or "
        "more letters and digits) or its otpauth://totp/ link, not a code."
    )


def are_one_seed(first: str, second: str) -> bool:
    """Whether both hold the same secret, however each is written."""
    return bool(first and second) and _generator(first).byte_secret() == _generator(second).byte_secret()


def next_code(seed: str, now: datetime, spent_until: datetime | None, is_slow: bool = False) -> OneTimeCode:
    """The first that has not been given and is not about to expire. A service refuses either as it does a wrong one."""
    generator = _generator(seed)
    period = generator.interval
    life = period * (LIFE_NEEDED_WHEN_SLOW if is_slow else LIFE_NEEDED)
    step = int(max(now.timestamp() + life, spent_until.timestamp() if spent_until else 0) // period)
    wait_s = max(0, step * period - now.timestamp())
    return OneTimeCode(generator.generate_otp(step), wait_s, datetime.fromtimestamp((step + 1) * period, UTC))


def _generator(seed: str) -> pyotp.TOTP:
    """Of a link, only what decides the code is read. Services write its label and issuer in all sorts of ways."""
    link = urlsplit(seed.strip() if ":" in seed else "otpauth://totp/?" + urlencode({"secret": seed}))
    given = {name.lower(): value.strip() for name, value in parse_qsl(link.query)}
    settings: dict[str, str] = {name: given[name] for name in ("digits", "period", "encoder") if name in given}
    settings["algorithm"] = given.get("algorithm", "SHA1").upper().replace("-", "")
    key = re.sub(r"[\s=+-]", "", given.get("secret", ""))
    # In base 32, the last character of a key of such a length completes no byte. Authenticators drop it.
    settings["secret"] = key[:-1] if len(key) % 8 in (1, 3, 6) else key
    generator = pyotp.parse_uri(f"{link.scheme}://{link.netloc.lower()}/?{urlencode(settings)}")
    if not isinstance(generator, pyotp.TOTP):
        raise ValueError
    return generator
