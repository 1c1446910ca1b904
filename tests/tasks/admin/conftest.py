import pytest
from django.test import Client

from tests.support.cast import log_in_as, make_user


class Operator(Client):
    def __init__(self, user):
        super().__init__(SERVER_NAME="localhost")
        self.user = user
        log_in_as(self, user)

    def read(self, path):
        return self.get(f"/admin/{path}", follow=True).text

    def act(self, path, action, *rows, **more):
        chosen = [row.pk for row in rows]
        return self.post(f"/admin/{path}/", {"action": action, "_selected_action": chosen, "confirmed": 1} | more)


@pytest.fixture
def staff(pool):
    """Made staff and put in a pool; nothing more."""
    return Operator(make_user("operator", pool, is_staff=True))


@pytest.fixture
def root(db):
    return Operator(make_user("root", is_staff=True, is_superuser=True))
