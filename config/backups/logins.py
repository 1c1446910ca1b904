"""Stored logins in a backup. It can hold the secret key that opens them, so they go in only under a passphrase."""

import base64
import json
import os
from zipfile import ZipFile

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from django.core.management import CommandError

from config import environment
from tasks.models import StoredLogin

NAME = "logins.locked"
VARIABLE = "HANDRAIL_BACKUP_PASSPHRASE"
SHORTEST_PASSPHRASE = 12
SALT_BYTES = 16


def passphrase() -> str:
    return environment.text(VARIABLE)


def write(archive: ZipFile) -> int:
    """Add the logins, if a passphrase is set. Returns how many there are, whether or not they were added."""
    held = dict(StoredLogin.objects.exclude(sealed=None).values_list("pk", "sealed"))
    if held and passphrase():
        if len(passphrase()) < SHORTEST_PASSPHRASE:
            raise CommandError(f"{VARIABLE} needs at least {SHORTEST_PASSPHRASE} characters.")
        salt = os.urandom(SALT_BYTES)
        content = json.dumps({str(pk): bytes(sealed).decode() for pk, sealed in held.items() if sealed})
        archive.writestr(NAME, salt + _cipher(salt).encrypt(content.encode()))
    return len(held)


def unlock(archive: ZipFile) -> dict[str, str]:
    """Each login's values, still sealed under the secret key."""
    if NAME not in archive.namelist():
        return {}
    if not passphrase():
        raise CommandError(f"The backup holds stored logins. Set {VARIABLE}, or add --without-logins.")
    locked = archive.read(NAME)
    try:
        return dict(json.loads(_cipher(locked[:SALT_BYTES]).decrypt(locked[SALT_BYTES:])))
    except InvalidToken:
        raise CommandError(f"{VARIABLE} is not this backup's. Correct it, or add --without-logins.") from None


def restore(unlocked: dict[str, str]) -> int:
    """Give the restored logins their values. Returns how many are left without."""
    for pk, sealed in unlocked.items():
        StoredLogin.objects.filter(pk=pk).update(sealed=sealed.encode())
    return StoredLogin.objects.filter(sealed=None, ended_because="").count()


def _cipher(salt: bytes) -> Fernet:
    key = Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(os.fsencode(passphrase()))
    return Fernet(base64.urlsafe_b64encode(key))
