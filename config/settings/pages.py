"""The console and the admin: middleware, templates, styles and login."""

from datetime import timedelta
from pathlib import Path

# A wheel carries the pages inside `config`; a checkout has them beside it.
_package = Path(__file__).resolve().parents[1]
_pages = _package if (_package / "templates").is_dir() else _package.parent

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "tasks.console.policy.content_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "tasks.signin.proof.SecondFactorGate",
    "tasks.console.forms.returning.BackToThePage",
    "tasks.console.forms.once.OnlyOnce",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_pages / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "libraries": {"console": "tasks.console.tags"},
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_pages / "static"]
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step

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
