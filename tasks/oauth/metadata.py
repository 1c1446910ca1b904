"""What a client discovers. The toolkit's documents take their URLs from the request; ours hold behind a proxy."""

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from tasks.links import mcp_url
from tasks.oauth import tokens
from tasks.oauth.endpoints import GRANT_TYPES
from tasks.oauth.registration import AUTH_METHODS


@require_safe
def protected_resource(request: HttpRequest) -> JsonResponse:
    return JsonResponse(
        {
            "resource": mcp_url(),
            "resource_name": "Handrail",
            "authorization_servers": [settings.BASE_URL],
            "scopes_supported": [tokens.SCOPE],
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def authorization_server(request: HttpRequest) -> JsonResponse:
    endpoints = {"authorization": "consent", "token": "token", "registration": "register", "revocation": "revoke"}
    return JsonResponse(
        {
            "issuer": settings.BASE_URL,
            **{f"{role}_endpoint": settings.BASE_URL + reverse(f"oauth:{name}") for role, name in endpoints.items()},
            "scopes_supported": [tokens.SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "authorization_response_iss_parameter_supported": True,
        }
    )
