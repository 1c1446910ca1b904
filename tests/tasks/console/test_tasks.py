from uuid import uuid4

import pytest

from tasks import lifecycle
from tasks.console import timeline, wording
from tasks.models import Task, Terminal
from tests.support.cast import fresh


def start(console, phone, **changes):
    return console.post(
        "/tasks/new/", {"prompt": "Buy tea", "device": phone.id, "seconds": 60, "once": uuid4()} | changes
    )


def test_a_double_click_starts_one_task(console, phone):
    once = uuid4()
    first, second = (start(console, phone, once=once, prompt="Buy\r\ntea") for _ in range(2))
    task = Task.objects.get()
    assert first["Location"] == second["Location"] == f"/tasks/{task.pk}/"
    assert (task.prompt, task.per_call_timeout_s) == ("Buy\ntea", 60)


def test_only_the_task_that_was_warned_of_is_displaced(console, phone, caller):
    warned_of = phone.running(caller, "Pay the rent")
    assert "Pay the rent" in start(console, phone).text
    newer = phone.running(caller, "Pay the gas")
    assert "Pay the gas" in start(console, phone, displace=warned_of.pk).text
    assert fresh(newer).live
    start(console, phone, displace=newer.pk)
    assert fresh(newer).stop_reason == "displaced"


@pytest.mark.parametrize("bad", [{"prompt": " "}, {"prompt": "a\0"}, {"prompt": "a" * 20_001}, {"seconds": 901}])
def test_a_bad_task_is_not_started(console, phone, bad):
    assert "errorlist" in start(console, phone, **bad).text
    assert not Task.objects.exists()


def test_steering_that_comes_too_late_answers_nothing(console, phone, caller):
    task = phone.asking(caller)
    assert "nothing was changed" in console.post(f"/tasks/{task.pk}/steer/", {"text": "go ahead"}).text
    assert fresh(task).asked.is_open


def test_the_timeline_runs_across_continuations(console, phone, caller, reviewer):
    first = phone.running(caller)
    phone.step("Opened the shop", tokens=1200)
    phone.ask()
    lifecycle.answer_handoff(reviewer, first.pk, lifecycle.Answer("Go on", approved=True))
    phone.start()
    phone.step("Paid", tokens=300)
    phone.finish(summary="Ordered")
    reply = console.get(f"/tasks/{first.pk}/")
    assert [(entry.title, entry.text, entry.aside) for entry in reply.context["timeline"].entries] == [
        ("reviewer gave the task", "Buy coffee beans", ""),
        ("Opened the shop", "", ""),
        ("Asked for a person: Confirmation", "Pay 9.80 for the beans?", "1,200 tokens"),
        ("reviewer approved", "Go on", ""),
        ("Paid", "", ""),
        ("Done", "Ordered", "300 tokens"),
    ]
    assert "2 steps · 1,500 tokens" in reply.text


def test_a_long_timeline_shows_its_end_until_asked_for_the_whole(console, phone, caller, monkeypatch):
    monkeypatch.setattr(timeline, "SHOWN", 2)
    task = phone.running(caller)
    for number in range(4):
        phone.step(f"Step {number}")
    end = console.get(f"/tasks/{task.pk}/")
    assert [entry.title for entry in end.context["timeline"].entries] == ["Step 2", "Step 3"]
    assert "?whole=1" in end.text
    assert "Step 0" in console.get(f"/tasks/{task.pk}/?whole=1").text


def test_each_terminal_has_a_next_move_of_its_own(console, phone, caller):
    task, moves = phone.asking(caller), set()
    for terminal in Terminal:
        Task.objects.update(terminal=terminal)
        move = wording.next_move(fresh(task))
        assert move in console.get(f"/tasks/{task.pk}/").text
        assert ("may have acted" in move) == (terminal not in ("ok", "needs_user_control"))
        moves.add(move)
    assert len(moves) == 9
