"""The data folder: the SQLite file, screenshots and generated secret keys."""

import contextlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks

from devices.host import data_folder

SECRET_KEY = "secret-key"
PHONES_KEY = "phones-key"
OWN_PHONES = "own-phones.json"  # the id and token of each phone that `handrail up` runs itself


def data_dir() -> Path:
    folder = data_folder()
    with _explaining_failure():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def private_file(name: str) -> Path:
    """The path of a file in the data folder. A new one is made empty, and readable by its owner alone."""
    path = data_dir() / name
    # Never open one that exists: closing it would drop the locks that SQLite holds on it in this process.
    with _explaining_failure(), contextlib.suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    return path


def generated_key(name: str) -> str:
    path = data_dir() / name
    with _explaining_failure():
        if not path.exists():
            # Written aside (mode 0600) and linked into place, so processes that start together agree on one key.
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.fsync(draft.fileno())
                with contextlib.suppress(FileExistsError):
                    os.link(draft.name, path)
        if not (key := path.read_text().strip()):
            raise ImproperlyConfigured(f"{path} is empty. Put the key back, or delete the file to get a new one.")
    return key


def replace_key(name: str, key: bytes) -> None:
    """Store a key. A different one is set aside, since another database may still be sealed under it."""
    path = private_file(name)
    if path.read_bytes() not in (key, b""):
        path.rename(path.with_suffix(f".replaced-{secrets.token_hex(4)}"))
    private_file(name).write_bytes(key)


@contextlib.contextmanager
def locked(name: str, wait: bool = True) -> Iterator[bool]:
    """Lock a file, and yield whether that worked. It is freed however the process ends."""
    with _explaining_failure():
        file = private_file(f"{name}.lock").open("a")
    with file:
        yield locks.lock(file, locks.LOCK_EX | (0 if wait else locks.LOCK_NB))


def remember_address(url: str) -> None:
    """Let commands and workers beside the server write links to it."""
    if url != remembered_address():
        with _explaining_failure():
            private_file("address").write_text(url)


def remembered_address() -> str | None:
    path = data_dir() / "address"
    with _explaining_failure():
        return path.read_text() if path.exists() else None


@contextlib.contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder cannot be used: {error}. Set HANDRAIL_DATA_DIR to a folder that you can write to."
        ) from None
