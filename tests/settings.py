"""The real settings, with a throw-away data folder. DATABASE_URL and REDIS_URL choose the size."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("HANDRAIL_")]:
    del os.environ[name]
os.environ["HANDRAIL_DATA_DIR"] = tempfile.mkdtemp(prefix="handrail-tests-")
atexit.register(shutil.rmtree, os.environ["HANDRAIL_DATA_DIR"], ignore_errors=True)

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# Otherwise each new test client reads through all the static files.
WHITENOISE_AUTOREFRESH = True

# A test is one long transaction, in which the first lock would set the limit for the rest.
LOCK_IDLE_S = 600
