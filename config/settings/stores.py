"""The database, Redis and files: the only settings in which the two sizes differ."""

import hashlib
import ssl
from importlib.util import find_spec
from operator import methodcaller
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from config import datadir, environment
from config.settings.core import DATA_DIR

DATABASE_URL = environment.text("DATABASE_URL")
REDIS_URL = environment.text("REDIS_URL")
environment.url("DATABASE_URL", "postgres://user:password@host:5432/handrail", "postgres", "postgresql")
_redis = environment.url("REDIS_URL", "redis://host:6379/0", "redis", "rediss")

DATABASE_THREADS = 4
LOCK_IDLE_S = 2  # how long a change may hold its device while saying nothing to the database

_database: dict[str, Any]
if DATABASE_URL:
    _database = environ.Env.db_url_config(DATABASE_URL)
    if not _database.get("NAME"):
        raise ImproperlyConfigured("DATABASE_URL names no database. End it with one, as in …:5432/handrail.")
    _database["ENGINE"] = "config.postgres"
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        "pool": {
            "min_size": 1,
            "max_size": 20,
            "timeout": 10,
            # The pool doubles its wait between attempts to connect, so have it give up early and start afresh.
            "reconnect_timeout": 1,
            "reconnect_failed": methodcaller("check"),
        },
        **_database.get("OPTIONS", {}),
    }
else:
    _database = {
        "ENGINE": "config.sqlite",
        "NAME": datadir.private_file("handrail.sqlite3"),
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
        "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
    }
DATABASES = {"default": _database}

# Servers with different databases can share one Redis.
_prefix = "handrail-" + hashlib.sha256(str(_database["NAME"]).encode()).hexdigest()[:8]

CHANNEL_LAYERS: dict[str, Any] = {}  # one process wakes its own watchers, and needs none
if REDIS_URL:
    CHANNEL_LAYERS["default"] = {
        # The default Redis layer drops idle sockets, and fails past 100 connections.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL], "prefix": _prefix},
    }

CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"polling_interval": 0.05}
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": f"{_prefix}:",
        "ack_emulation": False,  # the tick finds the work of a lost job long before Redis would hand it out again
        "socket_connect_timeout": 5,
        "socket_timeout": 5,
        "socket_keepalive": True,
    }
if _redis and _redis.scheme == "rediss":
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # left to itself, Celery accepts any certificate

SCREENSHOTS_BYTES = int(environment.number("HANDRAIL_SCREENSHOTS_GB", 10, most=1_000_000) * 10**9)
STORAGES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {
            "location": DATA_DIR / "screenshots",
            "allow_overwrite": True,
            "file_permissions_mode": 0o600,
            "directory_permissions_mode": 0o700,
        },
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _bucket := environment.url("HANDRAIL_SCREENSHOTS_URL", "s3://bucket/folder", "s3"):
    if not find_spec("storages"):
        raise ImproperlyConfigured("HANDRAIL_SCREENSHOTS_URL needs the `s3` extra: pip install '.[s3]' in a clone.")
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": _bucket.netloc, "location": _bucket.path.strip("/")},
    }
