"""Encrypts and fingerprints what the agent leaves with the server."""

import base64
import hashlib
import hmac
import os
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from pydantic import TypeAdapter

from devices.agent.secrets.scrubbing import SecretHash

KEPT_HASHES = 100

_hashes = TypeAdapter(list[SecretHash])


class Seal:
    """A key that the server does not store, so that no screen or secret can be guessed from a memo.

    It comes from the device token and so outlasts a restart. Without a token it lasts for this process.
    """

    def __init__(self, token: str = "") -> None:
        self._root = token.encode() or os.urandom(32)
        self._cipher = Fernet(base64.urlsafe_b64encode(self._key(b"marks")))

    def fingerprint(self, text: str) -> str:
        return hmac.new(self._key(b"fingerprints"), text.encode(errors="replace"), "sha256").hexdigest()[:32]

    def close(self, hashes: list[SecretHash]) -> str:
        return self._cipher.encrypt(_hashes.dump_json(hashes[-KEPT_HASHES:])).decode() if hashes else ""

    def open(self, sealed: str) -> list[SecretHash]:
        with suppress(InvalidToken, ValueError):
            return _hashes.validate_json(self._cipher.decrypt(sealed))
        return []

    def _key(self, purpose: bytes) -> bytes:
        return hashlib.sha256(b"handrail agent " + purpose + b"\0" + self._root).digest()
