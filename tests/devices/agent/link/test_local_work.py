"""Local work, typed into the agent's terminal."""

import asyncio
import io

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output.plain_text import PlainTextOutput

from devices.agent.commands import local_work
from devices.agent.reports import Done, Question, StepReport
from devices.protocol import AskedField
from tests.support.scripted_server import soon, until


class Person:
    def __init__(self, keyboard):
        self._keyboard = keyboard
        self._read_up_to = 0
        self.display = io.StringIO()

    async def answers(self, label, line):
        await until(lambda: label in self.display.getvalue()[self._read_up_to :])
        self._read_up_to = len(self.display.getvalue())
        self._keyboard.send_text(line + "\r")


@pytest.fixture
async def person(server, link):
    await server.assign_nothing()
    with create_pipe_input() as keyboard:
        person = Person(keyboard)
        with create_app_session(keyboard, PlainTextOutput(person.display)):
            attending = asyncio.create_task(local_work.attend({1: link}))
        yield person
        keyboard.close()
        await soon(attending)


async def test_holding_the_phone_reports_busy(server, person):
    await person.answers(">", "hold")
    assert await server.frame() == {"type": "lane", "busy": True}
    await person.answers("Press Enter", "")
    assert await server.frame() == {"type": "lane", "busy": False}


async def test_a_local_task_asks_in_the_terminal(server, phone, person, capsys):
    phone.will(
        Question("need_login_details", "Log in", fields=[AskedField(name="password")], memo={"at": 1}),
        StepReport("Saw \x1b[2J on the screen"),
        Question("needs_confirmation", "Pay $4?"),
        Done("Paid"),
    )
    await person.answers(">", "run Buy a coffee")
    await person.answers("hidden", "hunter2")
    await person.answers("yes or no", "Yes")
    assert [await server.frame(), await server.frame()] == [{"type": "lane", "busy": b} for b in (True, False)]

    _, login, payment = (run.task.continues for run in phone.runs)
    assert (login.answer.fields, login.memo, payment.answer.approved) == (
        {"password": "hunter2"},
        {"at": 1},
        True,
    )
    shown = capsys.readouterr().out + person.display.getvalue()
    assert "Done. Paid" in shown
    assert "hunter2" not in shown
    assert "\x1b[2J" not in shown


async def test_an_early_yes_is_guidance_and_stop_stops(server, phone, person):
    await person.answers(">", "run Buy a coffee")
    await server.frame()
    await person.answers("…", "yes")
    await until(lambda: phone.guidance == ["yes"])
    await person.answers("…", "stop")
    assert await server.frame() == {"type": "lane", "busy": False}
    assert phone.runs[0].dropped


@pytest.mark.parametrize("control_type", ["message_user", "need_login", "need_login_details", "captcha"])
async def test_stop_at_a_question_ends_the_job(server, phone, person, control_type):
    phone.will(Question(control_type, "Over to you"), Done("Went on"))
    await person.answers(">", "run Buy a coffee")
    await person.answers("or `stop`", "stop")
    assert [await server.frame(), await server.frame()] == [{"type": "lane", "busy": b} for b in (True, False)]
    assert len(phone.runs) == 1
