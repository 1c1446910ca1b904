from django.urls import path

from tasks.oauth import endpoints, metadata, pages, registration

app_name = "oauth"
urlpatterns = [
    path(".well-known/oauth-protected-resource/v1/mcp", metadata.protected_resource, name="resource"),
    path(".well-known/oauth-protected-resource", metadata.protected_resource),
    path(".well-known/oauth-authorization-server", metadata.authorization_server),
    path("oauth/register", registration.register, name="register"),
    path("oauth/authorize", pages.consent, name="consent"),
    path("oauth/token", endpoints.token, name="token"),
    path("oauth/revoke", endpoints.revoke, name="revoke"),
    path("oauth/apps/", pages.apps, name="apps"),
    path("oauth/apps/<int:application_id>/disconnect/", pages.disconnect, name="disconnect"),
]
