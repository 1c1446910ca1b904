"""Encryption and keyed hashes, under keys derived from the secret key and those it replaced."""

import base64
import json
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.utils.crypto import constant_time_compare, salted_hmac


def _secret_keys() -> tuple[str, ...]:
    return (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)


@cache
def _cipher(secret_keys: tuple[str, ...]) -> MultiFernet:
    derived = (salted_hmac("handrail.seal", "", key, algorithm="sha256").digest() for key in secret_keys)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in derived])


def seal(value: Any) -> bytes:
    return _cipher(_secret_keys()).encrypt(json.dumps(value).encode())


def unseal(sealed: bytes | memoryview) -> Any:
    return json.loads(_cipher(_secret_keys()).decrypt(bytes(sealed)))


def fingerprint(value: Any, secret_key: str | None = None) -> str:
    canonical = json.dumps(value, sort_keys=True)
    return salted_hmac("handrail.fingerprint", canonical, secret_key, algorithm="sha256").hexdigest()


def matches(value: Any, stored: str) -> bool:
    return any(constant_time_compare(fingerprint(value, key), stored) for key in _secret_keys())
