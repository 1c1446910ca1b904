"""What the server is, and where it is reached."""

from urllib.parse import urlsplit

import environ

from config import datadir

env = environ.Env()

DEBUG = False
DATA_DIR = datadir.data_dir()
SECRET_KEY = env.str("HANDRAIL_SECRET_KEY", "") or datadir.generated_secret_key()
SECRET_KEY_FALLBACKS = env.list("HANDRAIL_OLD_SECRET_KEYS", default=[])

OFFLINE_GRACE_S = env.float("HANDRAIL_OFFLINE_GRACE_S", 30)
RETENTION_DAYS = env.float("HANDRAIL_RETENTION_DAYS", 30)
CALLS_PER_S = env.float("HANDRAIL_CALLS_PER_S", 100)

BASE_URL = (env.str("HANDRAIL_BASE_URL", "") or datadir.remembered_address() or "http://127.0.0.1:8000").rstrip("/")
_base = urlsplit(BASE_URL)
_host = f"[{_base.hostname}]" if ":" in (_base.hostname or "") else _base.hostname
_loopback = ["127.0.0.1", "localhost", "[::1]"]
_port = f":{_base.port}" if _base.port else ""

ALLOWED_HOSTS = list(dict.fromkeys([_host, *_loopback]))
TRUSTED_ORIGINS = [f"{_base.scheme}://{host}{_port}" for host in (_loopback if _host in _loopback else [_host])]
CSRF_TRUSTED_ORIGINS = TRUSTED_ORIGINS
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _base.scheme == "https"

INSTALLED_APPS = [
    "tasks",
    "tasks.notifications",
    "devices",
    "config",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
    "oauth2_provider",
]

ROOT_URLCONF = "config.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
