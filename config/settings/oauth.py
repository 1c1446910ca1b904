"""OAuth 2.1, for connectors that cannot send a key."""

from config.settings.core import BASE_URL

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
