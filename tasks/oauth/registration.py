"""Dynamic client registration (RFC 7591). Anyone may register, so all that it stores is bounded."""

import re
from datetime import timedelta
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from django.db import transaction
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider.models import Application
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from devices import credentials
from devices.protocol import explain
from tasks.oauth import tokens
from tasks.oauth.endpoints import GRANT_TYPES, error

AuthMethod = Literal["none", "client_secret_post", "client_secret_basic"]
AUTH_METHODS = get_args(AuthMethod)

MAX_BODY_BYTES = 16 * 1024
MAX_NAME_CHARS = 60
MAX_UNUSED_CLIENTS = 1000
TIME_TO_CONSENT = timedelta(minutes=10)

SECRET_PREFIX = "hrs_"
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")
EDITOR_SCHEMES = ("cursor", "vscode", "vscode-insiders")

# No fragment, user name, wildcard or backslash: the host that the consent page shows is where the browser goes.
_PLAIN_URI = re.compile(r"[a-z-]+://([\w.-]+|\[::1\])(:\d{1,5})?([/?][\w.~:/?@!$&'()+,;=%-]*)?", re.ASCII)


def _redirect_uri(uri: str) -> str:
    if _PLAIN_URI.fullmatch(uri) and (parts := urlsplit(uri)).port != 0:
        on_this_computer = parts.scheme == "http" and parts.hostname in LOOPBACK_HOSTS
        if on_this_computer or parts.scheme in ("https", *EDITOR_SCHEMES):
            return uri
    raise ValueError(f"must be a plain https URL, http on loopback, or use one of {', '.join(EDITOR_SCHEMES)}")


class Client(BaseModel):
    """Any other metadata, such as a logo's URL, is dropped unread."""

    redirect_uris: Annotated[
        list[Annotated[str, Field(max_length=500), AfterValidator(_redirect_uri)]], Field(min_length=1, max_length=10)
    ]
    client_name: str | None = None
    token_endpoint_auth_method: AuthMethod | None = None


@csrf_exempt
@require_POST
def register(request: HttpRequest) -> JsonResponse:
    body = request.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        return error("invalid_client_metadata", f"The body is larger than {MAX_BODY_BYTES // 1024} KiB.", 413)
    try:
        client = Client.model_validate_json(body)
    except ValidationError as invalid:
        about_uris = invalid.errors()[0]["loc"][:1] == ("redirect_uris",)
        return error("invalid_redirect_uri" if about_uris else "invalid_client_metadata", explain(invalid))

    method = client.token_endpoint_auth_method or "client_secret_basic"
    secret = "" if method == "none" else credentials.generate(SECRET_PREFIX)
    name = "".join(filter(str.isprintable, client.client_name or "")).strip()[:MAX_NAME_CHARS]
    with transaction.atomic():
        if not _make_room():
            return error("temporarily_unavailable", "Too many apps await consent. Try again in ten minutes.", 429)
        application = Application.objects.create(
            name=name or "An unnamed app",
            redirect_uris=" ".join(client.redirect_uris),
            client_type=Application.CLIENT_CONFIDENTIAL if secret else Application.CLIENT_PUBLIC,
            authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
            client_secret=secret and credentials.digest(secret),
            hash_client_secret=False,
        )
    registered = {
        "client_id": application.client_id,
        "client_id_issued_at": int(application.created.timestamp()),
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
        "client_name": application.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": tokens.SCOPE,
    }
    return JsonResponse(registered, status=201, headers={"Cache-Control": "no-store"})


def _make_room() -> bool:
    """The oldest unused client gives way, once its user has had time to consent. One in use never does."""
    unused = Application.objects.filter(grant=None, accesstoken=None, refreshtoken=None)
    if unused.count() < MAX_UNUSED_CLIENTS:
        return True
    oldest = unused.filter(created__lt=timezone.now() - TIME_TO_CONSENT).order_by("created").first()
    return bool(oldest and oldest.delete())
