"""Where the server, and an agent on the same computer, keep their files."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """It may not exist yet."""
    return Path(os.environ.get("HANDRAIL_DATA_DIR") or platformdirs.user_data_dir("handrail")).expanduser()
