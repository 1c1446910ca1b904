"""API keys and device tokens: shown once, stored as hashes."""

import hashlib
import secrets

KEY_PREFIX = "hrk_"
TOKEN_PREFIX = "hrd_"


def generate(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(credential: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(credential.encode()).hexdigest()


def bearer(authorization: str | None) -> str | None:
    """The credential in an `Authorization` header."""
    scheme, _, credential = (authorization or "").partition(" ")
    return (credential.strip() or None) if scheme.lower() == "bearer" else None
