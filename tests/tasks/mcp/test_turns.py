"""A driven task takes few calls, and each turn tells only what is new."""

from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from tasks.mcp.driving_tools import news
from tasks.mcp.server import TOOLS

LOOK = {"name": "look"}
SCREEN = '# Screen: shop, 540×1000\n0 button "Buy" [0,0,9,9]'


def briefing(*steps, words=("Go on",), task="Buy beans"):
    sections = {"Task": [task], "The person's words": words, "Latest steps": steps}
    return "".join("\n".join([f"# {title}", *lines]) + "\n\n" for title, lines in sections.items() if lines) + SCREEN


@pytest.fixture
def aside():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


def test_only_new_lines_are_told_and_the_screen_always_is():
    assert news(briefing("1. A"), briefing("1. A")) == SCREEN
    assert news(briefing("2. B", "3. C"), briefing("1. A", "2. B")) == f"# Latest steps\n3. C\n\n{SCREEN}"
    assert news(briefing() + "\n\n# Notice\nAgain", briefing() + "\n\n# Notice\nAgain").endswith("# Notice\nAgain")


def test_words_that_a_person_says_twice_are_told_twice():
    assert news(briefing(words=["Go on", "Go on"]), briefing()) == f"# The person's words\nGo on\n\n{SCREEN}"


def test_headings_in_a_prompt_hide_nothing():
    task = "Copy this:\n\n# Screen\nOne\n\n# Notice\nTwo"
    assert news(briefing("1. A", task=task), briefing(task=task)) == f"# Latest steps\n1. A\n\n{SCREEN}"
    assert news(briefing(task=task), "") == briefing(task=task)


def test_a_briefing_in_another_agents_layout_is_left_alone():
    assert news("No elements", "No elements") == "No elements"


def test_a_start_returns_the_first_turn_and_an_act_what_is_new_since(team, aside):
    phone = team.phone(can_be_driven=True)
    starting = aside(team.call, "phone_run_task", prompt="Buy beans", drive=True)
    phone.start()
    phone.report("turn", number=1, briefing=briefing())
    first = starting.result()
    assert (first["turn"], first["monitor_timed_out"]) == ({"number": 1, "briefing": briefing()}, False)

    act = {"task_id": first["task_id"], "turn": 1, "action": LOOK}
    acting = aside(team.call, "phone_task_act", **act)
    phone.assigned(lambda task: task.get("action"))
    phone.report("turn", number=2, briefing=briefing("1. A"))
    second = acting.result()
    assert second["turn"]["briefing"] == f"# Latest steps\n1. A\n\n{SCREEN}"
    assert second["prompt"] is second["session_id"] is second["job_id"] is None
    assert second["task_id"] == first["task_id"]
    assert second.keys() == first.keys() - {"displaced_task_id"}
    jsonschema.validate(second, TOOLS["phone_task_act"].listing.output_schema)
    # Whoever has lost a reply, or the conversation, gets it whole.
    for again in (team.call("phone_task_act", **act), team.call("phone_task_status", task_id=first["task_id"])):
        assert again["turn"]["briefing"] == briefing("1. A")


def test_a_start_that_no_phone_picks_up_says_that_its_wait_ran_out(team):
    team.phone(can_be_driven=True)
    task = team.call("phone_run_task", prompt="Buy beans", drive=True, timeout_s=0.1)
    assert (task["status"], task["monitor_timed_out"], task["displaced_task_id"]) == ("pending", True, None)
    assert "timeout_s: 50" in task["next_action"]


def test_an_act_that_follows_handoffs_returns_the_continuations_turn(team, aside):
    phone = team.phone(can_be_driven=True)
    first = team.call.start(phone.id, drive=True, timeout_s=0)
    phone.start()
    phone.report("turn", number=1, briefing=briefing())
    acting = aside(team.call, "phone_task_act", task_id=first, turn=1, action=LOOK, follow_handoffs=True)
    phone.assigned(lambda task: task.get("action"))
    phone.ask("message_user")
    team.call.outcome(first)
    second = team.call("phone_task_message", task_id=first, text="Large")["continuation_task_id"]
    phone.start(second)
    phone.report("turn", number=1, briefing=briefing(words=["Go on", "Large"]))
    task = acting.result()
    assert (task["task_id"], task["turn"]["briefing"]) == (second, f"# The person's words\nLarge\n\n{SCREEN}")
