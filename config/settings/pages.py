"""The console and the admin: middleware, templates and styles."""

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
