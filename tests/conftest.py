import asyncio
import contextlib
import gc
import os
import shutil
import threading
from datetime import timedelta
from functools import cache

import django.conf
import httpcore2
import pytest
import time_machine
from django.db import connection
from django.utils import timezone
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from devices.models import ApiKey, Pool
from tasks.lifecycle import Actor, unlocked
from tasks.lifecycle.sql import threads
from tasks.models import ActorKind
from tests.support import databases
from tests.support.cast import Phone, make_user
from tests.support.migrating import downgrade, upgrade
from tests.support.pages import Visits
from tests.support.server import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Each HTTP client would read every root certificate anew, which costs more than most tests do.
httpcore2.default_ssl_context = cache(httpcore2.default_ssl_context)


def pytest_configure(config):
    gc.disable()  # collecting imports hundreds of thousands of objects, all of which stay
    if not hasattr(config, "workerinput"):
        run = contextlib.ExitStack()
        run.enter_context(databases.keeping_templates())
        config.add_cleanup(run.close)


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    # A long file that started last would leave the other workers idle.
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    served = {item.path for item in items if "team" in item.fixturenames}
    items.sort(key=lambda item: (item.path not in slow, item.path not in served))
    for item in items:
        if item.get_closest_marker("services") and not (os.getenv("DATABASE_URL") and os.getenv("REDIS_URL")):
            item.add_marker(pytest.mark.skip("needs PostgreSQL and Redis: set DATABASE_URL and REDIS_URL"))
        if "browser" in item.fixturenames and not find_chromium():
            item.add_marker(pytest.mark.skip("needs Chromium on the PATH, or named by CHROMIUM"))


def find_chromium():
    # The headless shell opens a page for a third of the processor time.
    names = (os.getenv("CHROMIUM", "chromium-headless-shell"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings):
    test_database = connection.settings_dict["TEST"]
    if connection.vendor == "sqlite":
        databases.copy_sqlite_template(test_database["NAME"])
    else:
        test_database["TEMPLATE"] = databases.postgres_template()


@pytest.fixture(scope="session")
def django_db_keepdb():
    """Or Django would replace the copy above. It goes with the data folder."""
    return connection.vendor == "sqlite"


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    """Close the connections of the database threads and of the loop, or the test database could not be dropped."""
    yield
    everyone = threading.Barrier(django.conf.settings.DATABASE_THREADS)

    async def close_all():
        await asyncio.gather(
            *(threads.in_thread(lambda: (connection.close(), everyone.wait(10))) for _ in range(everyone.parties))
        )

    asyncio.run(close_all())
    for trips in (unlocked.reading_trips, unlocked.writing_trips):
        if trips.connection and trips.connection.is_open():
            trips.connection.close()


# A small fixed cast, in this process.


@pytest.fixture
def pool(db):
    return Pool.objects.create(name="shop")


@pytest.fixture
def user(pool):
    return make_user("reviewer", pool)


@pytest.fixture
def reviewer(user):
    """The user, logged in to the console."""
    return Actor.for_user(user)


@pytest.fixture
def caller(user):
    """The user's MCP client."""
    return Actor.for_user(user, ActorKind.KEY)


@pytest.fixture
def key(user):
    return ApiKey.issue(user)[1]


@pytest.fixture
def stranger(db):
    return Actor.for_user(make_user("stranger", Pool.objects.create(name="elsewhere")))


@pytest.fixture
def phone(pool):
    return Phone(pool).connect()


@pytest.fixture
def clock():
    """Freezes time; `clock(5)` moves it on five seconds."""
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield lambda seconds: traveller.shift(timedelta(seconds=seconds))


@pytest.fixture
def released(transactional_db):
    """Makes a record as the first release did. `upgrade` then brings the database up to date."""
    apps = downgrade()
    yield lambda model, **fields: apps.get_model(model).objects.create(**fields)
    upgrade()


# Real processes.


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `handrail up` for all tests. Each takes a `server.team()` of its own, and must not stop it."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server.start()


@pytest.fixture
def team(server):
    with server.team() as team:
        yield team


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running on this thread, so it must be gone before any async test starts.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def visit(browser):
    """The test fails if any page logs an error or breaks its content security policy."""
    visits = Visits(browser)
    yield visits
    for context in visits.contexts:
        context.close()
    assert not visits.errors, visits.errors
