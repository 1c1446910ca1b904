import pytest
from django.test import Client

from tests.support.cast import PASSWORD, make_user

IN, WRONG, LOCKED = 302, 200, 429


def attempt(name, password, address="192.0.2.1", browser=None):
    return (
        (browser or Client()).post("/login/", {"username": name, "password": password}, REMOTE_ADDR=address).status_code
    )


def test_logins_are_throttled_by_name_and_address(user, clock):
    assert [attempt("reviewer", "wrong") for _ in range(5)] == [WRONG] * 4 + [LOCKED]
    assert attempt("reviewer", PASSWORD) == LOCKED
    assert attempt("reviewer", PASSWORD, "192.0.2.2") == IN
    clock(16 * 60)
    assert attempt("reviewer", PASSWORD) == IN


@pytest.mark.slow
def test_an_address_that_tries_many_names_gets_one_guess_at_each_and_locks_nobody_else_out(user, clock):
    assert [attempt(f"guess-{n}", "wrong") for n in range(50)] == [WRONG] * 49 + [LOCKED]
    assert attempt("reviewer", PASSWORD) == IN
    assert attempt("reviewer", "wrong") == attempt("reviewer", PASSWORD) == LOCKED
    clock(16 * 60)
    assert attempt("reviewer", "wrong") == WRONG


@pytest.mark.slow
def test_a_stranger_at_the_same_address_cannot_lock_a_user_out_of_their_own_browser(user):
    own = Client()
    attempt("reviewer", PASSWORD, browser=own)
    own.post("/logout/")
    assert [attempt("reviewer", "wrong") for _ in range(50)][-1] == LOCKED
    assert attempt("reviewer", PASSWORD, browser=own) == IN
    assert attempt("reviewer", PASSWORD) == LOCKED


def test_a_known_browser_is_throttled_too_and_earns_no_guesses_at_another_name(user):
    make_user("colleague")
    own = Client()
    attempt("reviewer", PASSWORD, browser=own)
    assert [attempt("colleague", "wrong") for _ in range(5)][-1] == LOCKED
    assert attempt("colleague", PASSWORD, browser=own) == LOCKED
    assert [attempt("reviewer", "wrong", browser=own) for _ in range(5)] == [WRONG] * 4 + [LOCKED]


def test_the_lockout_page_says_how_long_is_left(user, clock):
    for _ in range(5):
        attempt("reviewer", "wrong")
    clock(11 * 60)
    page = Client().post("/login/", {"username": "reviewer", "password": PASSWORD}, REMOTE_ADDR="192.0.2.1")
    assert ("in 4 min" in page.text, page["Retry-After"]) == (True, "240")
