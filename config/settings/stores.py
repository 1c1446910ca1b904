"""The database, Redis and files: the only settings in which the two sizes differ."""

import hashlib
from typing import Any

from config.settings.core import DATA_DIR, env

DATABASE_URL = env.str("DATABASE_URL", "")
REDIS_URL = env.str("REDIS_URL", "")

DATABASE_THREADS = 4

_database: dict[str, Any]
if DATABASE_URL:
    _database = env.db_url_config(DATABASE_URL)
    _database["CONN_HEALTH_CHECKS"] = True
    _database.setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 20, "timeout": 10}
else:
    _database = {
        "ENGINE": "config.sqlite",
        "NAME": DATA_DIR / "handrail.sqlite3",
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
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

CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_BROKER_TRANSPORT_OPTIONS = {"global_keyprefix": f"{_prefix}:"} if REDIS_URL else {"polling_interval": 0.05}

STORAGES = {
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
