"""What `make apps` records, and how its stand-in answers."""

import json
from types import SimpleNamespace

from bench.apps.briefings import ListedElement, find
from bench.apps.callers import with_scrolls_to_texts
from bench.apps.recording import recording
from bench.apps.reviewer import GO_ON, Reply, reply_to
from bench.apps.tasks import Login, Task, Verdict
from bench.apps.trial import Act, AnsweredQuestion, Trial
from bench.apps.turns import without_needless_monitors
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.planners.base import Situation
from devices.agent.planners.briefing import briefing
from devices.agent.reports import Question
from devices.agent.screen import Bounds, Element
from devices.agent.screen.tree import build_screen
from devices.protocol import AskedField


def box(row):
    return Bounds(0, row * 50, 200, row * 50 + 50)


def showing(*labels):
    buttons = [Element("button", box(row), "app", (label,)) for row, label in enumerate(labels)]
    return briefing(Situation("Buy it", build_screen(buttons, (540, 1200))))


def tap(element, **more):
    return {"name": "tap", "element": element, "effect": "none", **more}


def script_of(acts, steps, questions=()):
    return recording(SimpleNamespace(task=Task("shop", 1), acts=acts, steps=steps, questions=questions))["script"]


def test_an_element_is_found_again_under_another_number():
    label = 'Say "hi" [1,2,3,4]'
    [action] = script_of([Act(tap(1, thought="Why not"), showing("Back", label), 0)], steps=1)
    assert action == tap(ListedElement("button", label))
    assert find(action["element"], showing("New", "Back", label, "Other", label)) == 2
    assert find(action["element"], showing("Back")) is None


def test_twins_are_told_apart_by_their_order_wherever_they_are_drawn():
    [action] = script_of([Act(tap(2), showing("Delete", "Ben", "Delete"), 0)], steps=1)
    assert find(action["element"], showing("Ana", "Notes", "Delete", "Ben", "Delete")) == 4


def test_a_nameless_field_is_found_whatever_text_it_comes_to_lie_beside():
    def beside(words):
        parts = [Element("text", box(0), "app", (words,)), Element("field", box(1), "app", ids=("guess",))]
        return briefing(Situation("Guess", build_screen(parts, (540, 1200))))

    [action] = script_of([Act(tap(1), beside("Higher"), 0)], steps=1)
    assert find(action["element"], beside("Lower")) == 1


def test_a_script_holds_only_what_was_carried_out_or_declined():
    screen = showing("Add", "Cart", "Pay")
    acts = [
        Act({"name": "look"}, screen, 0),
        Act({"name": "dance"}, screen, 0, refusal="invalid_argument"),
        Act(tap(9), screen, 0),
        Act(tap(0, then=[tap(1)]), screen, 0),
        Act(tap(1), screen, 1),
        Act(tap(2), screen, 2),
    ]
    questions = [
        AnsweredQuestion(4, "needs_confirmation", "Add?", "order", [], "approve"),
        AnsweredQuestion(6, "needs_confirmation", "Pay?", "pay", [], "decline"),
    ]
    assert [action["element"].label for action in script_of(acts, 2, questions)] == ["Add", "Cart", "Pay"]


def test_a_replay_scrolls_to_a_name_in_one_call_and_to_what_has_none_as_recorded():
    down, up = ({"name": "scroll", "direction": way} for way in ("down", "up"))
    pay, icon = tap(["button", "Pay"]), tap(["button", "#star"])
    shorter = with_scrolls_to_texts([down, down, up, up, pay, down, down, icon])
    assert shorter == [down, down, up | {"text": "Pay"}, pay, down, down, icon]


def test_an_earlier_version_is_not_charged_for_asking_twice_for_one_turn():
    replies = [json.dumps({"task_id": "t", "turn": turn and {"number": turn}}) for turn in (None, 1, 2, 2, None, None)]
    assert without_needless_monitors(replies) == replies[:3] + replies[4:]


def test_the_stand_in_gives_a_login_but_never_a_hint_or_a_hand():
    scene = SimpleNamespace(login=Login("shopper", "hunter2"))
    fields = [AskedField(name="login_password"), AskedField(name="who", label="Email address")]
    given = reply_to(Question("need_login_details", "Log in?", fields=fields), scene)
    assert given == Reply("send", {"field_0": "hunter2", "field_1": "shopper"})
    assert reply_to(Question("message_user", "Which one?"), scene) == Reply("send", {"text": GO_ON})
    assert reply_to(Question("need_login", "Would you?"), scene).choice == "decline"


def test_a_trial_fails_once_a_reply_holds_the_password(tmp_path):
    scene = SimpleNamespace(
        phone=SimulatedPhone(), goal="Log in", login=Login("shopper", "hunter2"), judge=lambda: Verdict(True, {})
    )
    trial = Trial(Task("shop", 1), scene, None, {"token": "", "device_id": ""}, None, tmp_path)
    trial.note_reply({"result": {"content": [{"text": "Typed «password»"}]}})
    assert trial.result()["passed"]
    trial.note_reply({"result": {"content": [{"text": "Typed hunter2"}]}})
    assert not trial.result()["passed"]
