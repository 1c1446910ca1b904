"""What the screen after a step says of a stored password."""

import pytest

from devices.agent.actions import Press, Tap, Type
from devices.agent.guard import Guard
from devices.agent.screen.uiautomator import read_dump
from devices.agent.secrets.scrubbing import Secret
from devices.agent.secrets.trial import Trial
from tests.support.dumps import APP, button, dump, field, node

PASSWORD = Secret("password", "hunter-22", APP, "password", (), "password")
MENU = [button(row, name) for row, name in enumerate(["Orders", "Stock", "Reports", "Help"], start=1)]


def page(*nodes, **window):
    return Guard().read(read_dump(dump(*nodes, **window)))


def form(password="•••", name="ann", *more):
    keep = node(2, "Remember me", kind="CheckBox", checkable=True, clickable=True)
    return [
        field(0, "User name", name),
        field(1, "Password", password, password=True),
        keep,
        button(3, "Sign in"),
        *more,
    ]


def after(action, *nodes, name="ann"):
    """The news of this action, taken with the password in its box."""
    trial, empty, filled = Trial(unsent={"password"}), page(*form("", name)), page(*form(name=name))
    typed = trial.note_step(Type(element=1, secret="password").aim(empty.screen), PASSWORD, empty, filled)
    assert typed.unsent == ["password"]
    return trial.note_step(action.aim(filled.screen), None, filled, page(*nodes))


@pytest.mark.parametrize("action", [Tap(element=0), Tap(element=2), Press(key="back"), Type(element=0, text="ben")])
def test_working_the_form_sends_nothing(action):
    assert after(action, *form()).unsent == ["password"]


@pytest.mark.parametrize(
    ("verdict", "screen"),
    [
        (None, [node(0, "Nenosiri batili"), *MENU]),
        ("worked", [node(0, "Last login: today"), button(1, "Log out")]),
        ("worked", [field(0, "One-time code"), button(1, "Verify")]),
        ("refused", form("", "ann", node(4, "Incorrect user name or password"))),
        (None, form()),
        (None, form("", "ann", field(4, "Captcha"), node(5, "That was wrong"))),
        (None, [node(0, "One moment")]),
        (None, [node(0, "Ndị a adabaghị"), button(1, "OK")]),
        (None, [node(0, "Login failed"), *MENU]),
        (None, [node(0, "Your account is locked"), *MENU]),
        (None, [*MENU, button(5, "Sign in")]),
        (None, [*MENU, button(5, "Forgot your password?")]),
    ],
)
def test_the_screen_after_the_submit_gives_a_verdict_only_if_it_is_clear(verdict, screen):
    news = after(Tap(element=3), *screen)
    assert (news.unsent, news.verdict, news.name) == ([], verdict, None)


@pytest.mark.parametrize("line_break", ["\n", "\r"])
def test_a_typed_line_break_may_send_the_form(line_break):
    assert after(Type(element=0, text=f"ann{line_break}"), *form()).unsent == []


def test_a_form_that_is_sent_with_no_name_says_so():
    assert after(Press(key="enter"), *form("", "", node(4, "Invalid user name")), name="").name == ""
