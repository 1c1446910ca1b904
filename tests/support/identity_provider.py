"""An OpenID Connect provider on loopback: django-oauth-toolkit, behind a login page that believes any claims.

Run it with a folder, a port and its one client's redirect address.
"""

import json
import sys
from wsgiref.simple_server import WSGIRequestHandler, make_server

CLIENT_ID, CLIENT_SECRET = "handrail", "only-for-this-test"

PAGES = {
    "login": '<form method="post"><input name="claims" aria-label="Claims"><button>Go on</button></form>',
    "oauth2_provider/authorize.html": """{{ error }}<form method="post">
        {% for field in form.hidden_fields %}{{ field }}{% endfor %}
        <button name="allow" value="yes">Authorize</button><button>Deny</button></form>""",
}


def configure(folder):
    import django
    from django.conf import settings
    from jwcrypto.jwk import JWK

    settings.configure(
        SECRET_KEY="provider",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF="__main__",
        LOGIN_URL="/login",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/provider.sqlite3"}},
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": [("django.template.loaders.locmem.Loader", PAGES)]},
            }
        ],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": {scope: scope for scope in ("openid", "profile", "email")},
            "OAUTH2_VALIDATOR_CLASS": "__main__.Validator",
        },
    )
    django.setup()


if __name__ == "__main__":
    folder, port, redirect_uri = sys.argv[1:]
    configure(folder)

    from django.contrib import auth
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.servers.basehttp import ThreadedWSGIServer
    from django.core.wsgi import get_wsgi_application
    from django.shortcuts import redirect, render
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator
    from oauth2_provider.views import AuthorizationView

    claims_of = {}

    class Validator(OAuth2Validator):
        def get_additional_claims(self, request):
            return claims_of[request.user.username]

    def log_in(request):
        if request.method != "POST":
            return render(request, "login")
        claims = json.loads(request.POST["claims"])
        claims_of[claims["sub"]] = claims
        auth.login(request, User.objects.get_or_create(username=claims["sub"])[0])
        return redirect(request.GET["next"])

    def authorize_once(request):
        request._dont_enforce_csrf_checks = True
        response = AuthorizationView.as_view()(request)
        if request.method == "POST":
            auth.logout(request)
        return response

    urlpatterns = [path("login", log_in), path("authorize/", authorize_once), path("", include("oauth2_provider.urls"))]

    call_command("migrate", verbosity=0)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=redirect_uri,
    )
    make_server("127.0.0.1", int(port), get_wsgi_application(), ThreadedWSGIServer, WSGIRequestHandler).serve_forever()
