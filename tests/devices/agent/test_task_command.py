"""`handrail task`: in this process for its outcomes, and as a process on a terminal for its questions."""

import json
import os
import pty
import select
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from devices.agent.commands.task import EXIT_CODES, main
from devices.agent.mcp_client import remote_job
from tasks.models import Terminal
from tests.support.server import HANDRAIL, eventually
from tests.support.stand_in import KEY, StandIn

pytestmark = pytest.mark.any_size


@pytest.fixture
def run(monkeypatch):
    """Runs the command while `meanwhile` plays the phone; returns the exit code."""
    monkeypatch.setattr(remote_job, "POLL_S", 0.05)

    def run(url, key, *options, meanwhile=lambda: None):
        monkeypatch.setenv("HANDRAIL_KEY", key)
        with ThreadPoolExecutor() as threads:
            playing = threads.submit(meanwhile)
            code = main(["Buy coffee beans", "--server", url, *options])
        playing.result()
        return code

    return run


@pytest.fixture
def service():
    with StandIn() as service:
        yield service


@pytest.fixture
def phone(team):
    return team.phone()


def test_each_terminal_has_an_exit_code_of_its_own():
    assert set(EXIT_CODES) == set(Terminal.values)
    assert len({*EXIT_CODES.values(), 1, 2, 11, 130}) == len(Terminal) + 4


@pytest.mark.parametrize(("terminal", "code"), [("ok", 0), ("timeout", 4), ("needs_user_control", 3), ("novel", 11)])
def test_the_exit_code_and_the_json_tell_the_outcome(run, service, capsys, terminal, code):
    assert run(service.url, KEY, "--json", meanwhile=lambda: service.task().finish(terminal)) == code
    assert json.loads(capsys.readouterr().out)["terminal"] == terminal


def test_text_from_the_phone_cannot_drive_the_terminal(run, service, capsys):
    def play():
        service.task().steps.append("Saw \x1b[2J\x9b1m\rthis\n  2  Paid")
        service.task().finish(result={"summary": "Done \x1b]0;title\x07", "data": "\x9b2J\u202e"})

    run(service.url, KEY, meanwhile=play)
    out, err = capsys.readouterr()
    assert out.startswith("Done")
    assert len(err.splitlines()) == 2
    assert (out + err).replace("\n", "").isprintable()


def test_a_wrong_key_starts_nothing(run, service, capsys):
    assert run(service.url, "wrong", "--json") == 1
    assert json.loads(capsys.readouterr().out)["error"]["code"] == "unauthorized"


def test_a_limit_that_the_server_cannot_keep_is_refused(run, service):
    assert run(service.url, KEY, "--max-steps", "3") == 1
    assert not service.tasks


def test_a_live_task_is_displaced_only_on_request(run, team, phone, capsys):
    theirs = team.call.start(phone.id, "Their job")
    phone.start()
    assert run(team.server.url, team.key) == 1
    assert "--displace" in capsys.readouterr().err
    assert team.call("phone_task_status", task_id=theirs)["status"] == "running"
    assert run(team.server.url, team.key, "--displace", meanwhile=lambda: (phone.start(), phone.finish())) == 0


def test_with_no_terminal_it_waits_for_a_reviewer(run, team, phone, capsys):
    def play():
        task_id = phone.start()["task_id"]
        phone.report("step", summary="Opened the shop")
        phone.ask()
        team.call.outcome(task_id)
        team.call("phone_task_message", task_id=task_id, approved=True)
        phone.start()
        phone.report("step", summary="Tapped Pay")
        phone.finish(summary="Paid")

    assert run(team.server.url, team.key, meanwhile=play) == 0
    out, err = capsys.readouterr()
    assert out == "Paid\n"
    assert "  1  Opened the shop" in err
    assert "  2  Tapped Pay" in err


@pytest.mark.parametrize(
    ("approved", "code", "said"), [(False, 12, "A person declined"), (True, 13, "not carried out")]
)
def test_a_step_that_was_not_taken_has_an_exit_code_of_its_own(run, team, phone, capsys, approved, code, said):
    def play():
        task_id = phone.start()["task_id"]
        phone.ask(guarded={"kind": "send"})
        team.call.outcome(task_id)
        team.call("phone_task_message", task_id=task_id, approved=approved)
        phone.start()
        phone.finish(summary="Stopped")

    assert run(team.server.url, team.key, meanwhile=play) == code
    assert said in capsys.readouterr().err


def test_it_can_exit_and_leave_the_question_open(run, team, phone, capsys):
    options = ("--on-question", "exit", "--json")
    assert run(team.server.url, team.key, *options, meanwhile=lambda: (phone.start(), phone.ask())) == 3
    task_id = json.loads(capsys.readouterr().out)["task_id"]
    assert team.call.outcome(task_id)["handoff"]["state"] == "open"


class AtTerminal:
    def __init__(self, team):
        self._terminal, theirs = pty.openpty()
        self.screen = ""
        self.process = subprocess.Popen(
            [HANDRAIL, "task", "Buy coffee beans", "--server", team.server.url],
            env=os.environ | {"HANDRAIL_KEY": team.key, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
            stdin=theirs,
            stderr=theirs,
            stdout=subprocess.PIPE,
        )
        self._theirs = theirs

    def shows(self, text):
        while select.select([self._terminal], [], [], 0)[0]:
            self.screen += os.read(self._terminal, 4096).decode(errors="replace")
        return text in self.screen

    def type(self, keys, after):
        eventually(lambda: self.shows(after))
        os.write(self._terminal, keys.encode())

    def close(self):
        self.process.kill()
        self.process.communicate()
        os.close(self._terminal)
        os.close(self._theirs)


@pytest.fixture
def terminal(team, phone):
    terminal = AtTerminal(team)
    yield terminal
    print(ascii(terminal.screen))  # shown if the test fails
    terminal.close()


def test_questions_are_asked_at_the_terminal(terminal, phone):
    phone.start()
    phone.report("step", summary="Opened the shop")
    terminal.type("yes\r", after="Opened the shop")  # too early to count
    phone.ask()
    terminal.type("no\r", after="yes or no:")
    assert phone.start()["continues"]["answer"]["approved"] is False

    phone.ask(prompt="Send it?")
    terminal.type("Yes, send it\r", after="Send it?")
    assert phone.start()["continues"]["answer"]["approved"] is True

    phone.ask("need_login_details", "Log in", fields=[{"name": "password", "label": "Password"}])
    terminal.type("hunter2\r", after="(hidden")
    assert phone.start()["continues"]["answer"]["fields"] == {"password": "hunter2"}
    phone.finish(summary="Done")
    assert terminal.process.communicate(timeout=30)[0] == b"Done\n"
    assert not terminal.shows("hunter2")


@pytest.mark.slow
def test_a_reviewer_can_answer_first_and_ctrl_c_at_a_question_closes_it(terminal, phone, team):
    task_id = phone.start()["task_id"]
    phone.ask()
    eventually(lambda: terminal.shows("yes or no:"))
    team.call("phone_task_message", task_id=task_id, approved=True)
    task_id = phone.start()["task_id"]
    phone.ask("message_user", "Which size?")
    terminal.type("\x03", after="Which size?")
    assert terminal.process.wait(30) == 130
    assert team.call.outcome(task_id)["handoff"]["state"] == "closed"


def test_ctrl_c_cancels_the_task(terminal, phone, team):
    task_id = phone.start()["task_id"]
    eventually(lambda: terminal.shows("Started task"))
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.process.wait(30) == 130
    assert team.call.outcome(task_id)["error"]["reason"] == "cancelled"
