import pytest
from django.test import Client

from tests.support.cast import log_in_as


@pytest.fixture
def console_of(db):
    def logged_in(user, **options):
        client = Client(headers={"Host": "localhost"}, **options)
        log_in_as(client, user)
        return client

    return logged_in


@pytest.fixture
def console(console_of, user):
    """The reviewer's browser, without the browser."""
    return console_of(user)
