from datetime import UTC, datetime

import pytest
import time_machine

from config import secret_key
from tasks import lifecycle
from tasks.lifecycle import LoginValues, app_or_site
from tasks.models import StoredLogin
from tests.support.cast import Phone
from tests.support.logins import BANK_LOGIN


@pytest.fixture
def clock():
    """Frozen just as a new one-time code begins; `clock(5)` moves it on five seconds."""
    with time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC), tick=False) as traveller:
        yield traveller.shift


@pytest.fixture
def phone(pool, clock):
    return Phone(pool).connect(takes_logins=True)


@pytest.fixture
def store(reviewer, pool):
    secret_key.check()  # makes the row on which logins take turns

    def stored(fields=BANK_LOGIN, app="sim.bank", by=reviewer, name="Bank", **place):
        login = StoredLogin(name=name, **{"pool": pool} | app_or_site(app) | place)
        return lifecycle.store_login(by, login, LoginValues.from_fields(fields))

    return stored
