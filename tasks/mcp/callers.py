"""Who is calling: the actor behind a bearer credential."""

from tasks.lifecycle import Actor
from tasks.mcp.keys import key_holder


def find_caller(credential: str) -> Actor | None:
    return key_holder(credential)


def challenge() -> str:
    """The `WWW-Authenticate` header of a 401."""
    return "Bearer"
