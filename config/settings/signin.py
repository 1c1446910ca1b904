"""Second factors and single sign-on, by django-allauth. Its other pages are not routed: see tasks/signin/urls.py."""

from django.core.exceptions import ImproperlyConfigured

from config import environment

ACCOUNT_ADAPTER = "tasks.signin.adapters.Accounts"
ACCOUNT_EMAIL_VERIFICATION = "none"  # an address is only shown, and never says who someone is
ACCOUNT_UNIQUE_EMAIL = False
ACCOUNT_REAUTHENTICATION_METHODS = ["mfa"]
ACCOUNT_RATE_LIMITS = {"login_failed": "5/15m/key", "reauthenticate": None}  # wrong codes, by user

MFA_ADAPTER = "tasks.signin.adapters.SecondFactors"
MFA_FORMS = {"activate_totp": "tasks.signin.adapters.AuthenticatorForm"}
MFA_SUPPORTED_TYPES = ["totp", "webauthn", "recovery_codes"]
MFA_TOTP_ISSUER = "Handrail"
MFA_TOTP_TOLERANCE = 1
MFA_RECOVERY_CODE_DIGITS = 12
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_ALLOW_UNVERIFIED_EMAIL = True
# `changes_sign_in` asks instead. It knows users with no password, and takes no password in place of a second factor.
MFA_REAUTHENTICATION_REQUIRED = SOCIALACCOUNT_REAUTHENTICATION_REQUIRED = False

# allauth counts wrong codes and remembers spent ones here, so all processes must share it and nothing may be evicted.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "handrail_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

OIDC_ISSUER = environment.text("HANDRAIL_OIDC_ISSUER").rstrip("/")
OIDC_NAME = environment.text("HANDRAIL_OIDC_NAME") or "single sign-on"
SOCIALACCOUNT_ADAPTER = "tasks.signin.sso.Provider"
SOCIALACCOUNT_PROVIDERS = {}

if _issuer := environment.url("HANDRAIL_OIDC_ISSUER", "https://login.example.com", "https", "http"):
    if _issuer.scheme == "http" and _issuer.hostname not in ("127.0.0.1", "::1", "localhost"):
        raise ImproperlyConfigured("HANDRAIL_OIDC_ISSUER must start with https://, unless it is on this machine.")
    _client = {name: environment.text(f"HANDRAIL_OIDC_CLIENT_{name}") for name in ("ID", "SECRET")}
    if not all(_client.values()):
        raise ImproperlyConfigured(
            "HANDRAIL_OIDC_ISSUER needs HANDRAIL_OIDC_CLIENT_ID and HANDRAIL_OIDC_CLIENT_SECRET."
        )
    _app = {
        "provider_id": OIDC_ISSUER,  # so that another provider's user of the same id is never taken for this one's
        "name": OIDC_NAME,
        "client_id": _client["ID"],
        "secret": _client["SECRET"],
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_app]}
