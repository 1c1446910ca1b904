"""The data folder: the SQLite file, screenshots and the generated secret key."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    folder = Path(os.environ.get("HANDRAIL_DATA_DIR") or platformdirs.user_data_dir("handrail")).expanduser()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()


def generated_secret_key() -> str:
    path = data_dir() / "secret-key"
    if not path.exists():
        # Written aside (mode 0600) and linked into place, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def remember_address(url: str) -> None:
    """Let commands and workers beside the server write links to it."""
    (data_dir() / "address").write_text(url)


def remembered_address() -> str | None:
    path = data_dir() / "address"
    return path.read_text() if path.exists() else None
