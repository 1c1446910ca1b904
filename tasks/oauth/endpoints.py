"""The token and revocation endpoints."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider.models import clear_expired
from oauth2_provider.oauth2_backends import get_oauthlib_core

GRANT_TYPES = ("authorization_code", "refresh_token")
MAX_PARAMETER_CHARS = 4000


def error(code: str, description: str, status: int = 400) -> JsonResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)


def is_plain(parameters: QueryDict) -> bool:
    """Whether the database can take every value."""
    values = (value for _, values in parameters.lists() for value in values)
    return all(value.isprintable() and len(value) <= MAX_PARAMETER_CHARS for value in values)


@csrf_exempt
@require_POST
def token(request: HttpRequest) -> HttpResponse:
    if refusal := _unreadable(request):
        return refusal
    if request.POST.get("grant_type") not in GRANT_TYPES:
        return error("unsupported_grant_type", f"Send a form with grant_type {' or '.join(GRANT_TYPES)}.")
    with transaction.atomic():
        _, headers, body, status = get_oauthlib_core().create_token_response(request)
    if status == 200:
        clear_expired()  # tokens pile up only here, so this needs no schedule
    return HttpResponse(body, status=status, headers={"Content-Type": "application/json", **headers})


@csrf_exempt
@require_POST
def revoke(request: HttpRequest) -> HttpResponse:
    if refusal := _unreadable(request):
        return refusal
    _, headers, body, status = get_oauthlib_core().create_revocation_response(request)
    return HttpResponse(body or "", status=status, headers=headers)


def _unreadable(request: HttpRequest) -> HttpResponse | None:
    if request.META.get("QUERY_STRING"):
        return error("invalid_request", "Parameters belong in the body.")
    if not is_plain(request.POST):
        return error("invalid_request", "A parameter is too long, or holds a control character.")
    return None
