import contextlib
import os
from collections.abc import Iterator

import django

from bench.processes import Site
from bench.services import Postgres, Redis


@contextlib.contextmanager
def throw_away_site(embedded: bool) -> Iterator[None]:
    """An empty Handrail, whose models this process can then import."""
    with contextlib.ExitStack() as stack:
        environment = {}
        if not embedded:
            postgres, broker = stack.enter_context(Postgres()), stack.enter_context(Redis())
            environment = {"DATABASE_URL": postgres.create_database("handrail"), "REDIS_URL": broker.url}
        site = stack.enter_context(Site(environment))
        os.environ.clear()
        os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from config import database

        database.prepare()
        yield
