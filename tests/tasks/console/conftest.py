import pytest
from django.test import Client


@pytest.fixture
def console_of(db):
    def logged_in(user, **options):
        client = Client(headers={"Host": "localhost"}, **options)
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return logged_in


@pytest.fixture
def console(console_of, user):
    """The reviewer's browser, without the browser."""
    return console_of(user)
