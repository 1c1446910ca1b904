"""One-time codes from an authenticator's seed, which never leaves the server."""

import warnings
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pyotp
from pyotp.exceptions import InsecureSecretWarning

from tasks.lifecycle.refusals import BadInput

SHORTEST_SEED_BYTES = 10
LONGEST_PERIOD_S = 300
LIFE_NEEDED = 1 / 3  # of its period, to be typed and sent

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


def next_code(seed: str, now: datetime, spent_until: datetime | None) -> OneTimeCode:
    """The first that has not been given and is not about to expire. A service refuses either as it does a wrong one."""
    generator = _generator(seed)
    period = generator.interval
    step = int(max(now.timestamp() + period * LIFE_NEEDED, spent_until.timestamp() if spent_until else 0) // period)
    wait_s = max(0, step * period - now.timestamp())
    return OneTimeCode(generator.generate_otp(step), wait_s, datetime.fromtimestamp((step + 1) * period, UTC))


def _generator(seed: str) -> pyotp.TOTP:
    seed = seed.strip()
    generator = pyotp.parse_uri(seed) if ":" in seed else pyotp.TOTP("".join(seed.replace("-", " ").split()))
    if not isinstance(generator, pyotp.TOTP):
        raise ValueError
    return generator
