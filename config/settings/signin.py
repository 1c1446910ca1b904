"""Who someone is: passwords, lockout, second factors, single sign-on and OAuth."""

from datetime import timedelta

from django.core.exceptions import ImproperlyConfigured

from config import environment
from config.settings.core import BASE_URL

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator", "NumericPasswordValidator")
]

LOGIN_URL = LOGOUT_REDIRECT_URL = "console:login"
LOGIN_REDIRECT_URL = "/"

# By name and address together, so that a stranger cannot lock a reviewer out, nor one colleague a whole office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "tasks.signin.lockout.address_of"
AXES_FAILURE_LIMIT = "tasks.signin.lockout.failure_limit"
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True  # nothing would ever prune it
AXES_LOCKOUT_CALLABLE = "tasks.signin.lockout.locked_out"

# Second factors and single sign-on are django-allauth's. Its other pages are not routed: see tasks/signin/urls.py.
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

# OAuth 2.1, for connectors that cannot send a key.
OAUTH2_PROVIDER = {
    "OAUTH2_VALIDATOR_CLASS": "tasks.oauth.validator.Validator",
    "ACCESS_TOKEN_GENERATOR": "tasks.oauth.tokens.new_access_token",
    "REFRESH_TOKEN_GENERATOR": "tasks.oauth.tokens.new_refresh_token",
    "SCOPES": {"phones": "Use your phones"},
    "OIDC_ISS_ENDPOINT": BASE_URL,
    "ACCESS_TOKEN_EXPIRE_SECONDS": 60 * 60,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * 24 * 60 * 60,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "CIMD_ENABLED": False,  # it would fetch a URL that a stranger supplies
    # Registration has a rule of its own, which adds loopback addresses and editors: tasks/oauth/registration.py.
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
