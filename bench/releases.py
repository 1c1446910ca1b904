"""Earlier versions of Handrail, installed from git history, each with the dependencies that it pinned."""

import subprocess
import sys
import tempfile
from pathlib import Path

RELEASED = ("af19986", "2d71f92")  # whatever these have stored must open in every later version

ROOT = Path(__file__).resolve().parents[1]


def install(revision: str) -> Path:
    """Returns its `handrail` command. It is kept inside this virtual environment, for the next time."""
    commit = _run("git", "rev-parse", "--verify", f"{revision}^{{commit}}").decode().strip()
    home = Path(sys.prefix, "releases", commit)
    if not (home / "installed").exists():
        uv = Path(sys.executable).with_name("uv")
        with tempfile.TemporaryDirectory() as source:
            _run("tar", "-x", "-C", source, stdin=_run("git", "archive", commit))
            _run(uv, "venv", "--clear", "--python", sys.executable, home)
            _run(uv, "pip", "install", "--python", home, "--constraint", Path(source, "requirements.txt"), source)
        (home / "installed").touch()
    return home / "bin" / "handrail"


def _run(*command: str | Path, stdin: bytes = b"") -> bytes:
    done = subprocess.run(command, cwd=ROOT, input=stdin, capture_output=True)
    if done.returncode:
        raise RuntimeError(
            f"An earlier version could not be installed. That needs the whole git history, and a package index.\n"
            f"{' '.join(map(str, command))}: {done.stderr.decode()}"
        )
    return done.stdout
