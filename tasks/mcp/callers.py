"""Who is calling: the actor behind a bearer credential."""

from django.conf import settings
from django.urls import reverse

from tasks.lifecycle import Actor
from tasks.mcp.keys import key_holder
from tasks.oauth import tokens


def find_caller(credential: str) -> Actor | None:
    return tokens.token_holder(credential) if credential.startswith(tokens.ACCESS_PREFIX) else key_holder(credential)


def challenge() -> str:
    """The `WWW-Authenticate` header of a 401, from which a client discovers OAuth."""
    return f'Bearer resource_metadata="{settings.BASE_URL}{reverse("oauth:resource")}", scope="{tokens.SCOPE}"'
