"""The plain Django project that an app which is a Django package needs round it. It runs in that app's environment."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command

from bench.routines import cast

CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles", "humanize"]
SIGN_OUT = "DELETE FROM django_session"
BOOKKEEPING = ("django_session.*", "django_admin_log.*", "auth_user.last_login")

urlpatterns: list[Any] = []


def configure(apps: list[str], **more: Any) -> None:
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    settings.configure(
        SECRET_KEY="only for made-up records",
        ALLOWED_HOSTS=[".localhost"],
        INSTALLED_APPS=[*apps, *(f"django.contrib.{name}" for name in CONTRIB)],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path("db.sqlite").absolute()}},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        TIME_ZONE="UTC",
        DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
        EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # so that signing in costs no CPU
        **more,
    )
    django.setup()


def main(seed: Callable[[Any], None]) -> None:
    """Do what the command line says: `seed`, which is given the clerk's account, or `serve PORT`."""
    if sys.argv[1] == "serve":
        call_command("runserver", f"127.0.0.1:{sys.argv[2]}", "--noreload", "--insecure")
    else:
        call_command("migrate", verbosity=0, skip_checks=True)
        seed(get_user_model().objects.create_superuser(cast.USERNAME, cast.EMAIL, cast.PASSWORD))
