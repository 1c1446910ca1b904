"""An operator's rules, as a job meets them."""

import pytest

from devices.agent.actions import Finish, Press, Scroll, Swipe, Tap, Type
from devices.agent.actions.commit import CommitByTap
from devices.agent.guard import Guard, Verdict
from devices.agent.handoffs.rulebook import Rulebook
from devices.agent.reports import Done
from devices.agent.screen.uiautomator import read_dump
from devices.protocol import CommitFacts, Control, GuardRule
from tests.support.chain import Chain, Plans
from tests.support.dumps import APP, FormPhone, StillPhone, button, dump, field, node

FINISH = Finish(success=True, summary="Over")


def always(name, app=APP, **more):
    return GuardRule(app=app, name=name, ask="always", **more)


def never(name, kind, app=APP, **more):
    return GuardRule(app=app, name=name, ask="never", kind=kind, **more)


async def job(rule, nodes, *plans):
    chain = Chain("Tidy up", Plans(*plans, FINISH), StillPhone(*nodes), guard_rules=[rule])
    await chain.start()
    return chain


@pytest.mark.parametrize(
    "action",
    [Tap(element=1), Swipe(x=300, y=210, to_x=302, to_y=210), Press(key="enter"), Type(element=0, text="Ana\n")],
    ids=["tap", "short swipe", "Enter", "line break"],
)
async def test_always_ask_stops_each_route_to_the_control_and_a_yes_lets_it_through(action):
    form = field(0, "Email", focused=True), button(1, "ARCHIVE")
    chain = await job(always("Archive"), form, action)
    asked = chain.outcomes[0]
    assert "An operator has said always to ask" in asked.prompt
    assert (bool(asked.guarded.only_a_person), chain.phone.actions) == (True, [])
    assert isinstance(await chain.answer(approved=True), Done)
    assert len(chain.phone.actions) == 1


async def test_always_ask_stops_a_scroll_that_would_click_the_control():
    tall, scroll = button((0, 200, 1000, 600), "Archive"), Scroll(direction="down", element=0)
    in_a_list = node((0, 200, 1000, 600), "", tall, kind="ScrollView", scrollable=True)
    jobs = [await job(always("Archive"), [shown], scroll) for shown in (tall, in_a_list)]
    assert [len(chain.phone.actions) for chain in jobs] == [0, 1]


async def test_a_rule_is_for_one_app_or_site():
    page = field(-1, "", "shop.example.com/a", name="url_bar"), button(1, "Archive")
    rules = always("Archive", "example.com"), always("Archive", "example.org"), always("Archive", "other.app")
    assert [bool((await job(rule, page, Tap(element=1))).phone.actions) for rule in rules] == [False, True, True]


async def test_always_ask_keeps_a_stop_from_being_approved_in_advance():
    chain = await job(always("Send"), [field(0, "Message", "Hi"), button(1, "Send")], Tap(element=1))
    guarded = chain.outcomes[0].guarded
    assert (guarded.kind, bool(guarded.only_a_person)) == ("send", True)
    assert guarded.control == Control(app=APP, name="Send")


async def test_never_ask_lets_a_step_through_once_and_puts_it_on_record():
    chain = await job(never("Delete", "delete"), [button(0, "Delete")], Tap(element=0, effect="delete"), Tap(element=0))
    assert [step.deed.what for step in chain.steps] == [f"Tap “Delete” in {APP}, unasked by an operator's rule"]
    assert chain.outcomes[0].prompt.startswith("This was already done once")


async def test_never_ask_can_be_about_enter_in_a_field():
    chain = await job(never("Tag", "submit", by_enter=True), [field(0, "Tag", "a", focused=True)], Press(key="enter"))
    assert chain.phone.actions == [("enter",)]


@pytest.mark.parametrize(
    ("rule", "nodes", "effect"),
    [
        (never("Pay", "pay"), [button(0, "Pay")], "none"),
        (never("OK", "delete"), [button(0, "OK"), node(1, "Total $30")], "none"),
        (never("OK", "delete"), [button(0, "OK"), node(1, "Uninstall it?")], "none"),
        (never("Delete", "delete"), [button(0, "Delete")], "pay"),
        (never("Install", "install"), [button(0, "Install"), node(1, "It costs $4 a month")], "none"),
        (never("Delete", "delete"), [button(0, "Remove all"), button(0, "Delete")], "none"),
        (never("Delete", "delete", "other.app"), [button(0, "Delete")], "none"),
        (never("7", "keypad"), [button(0, "7"), node(1, "Enter your PIN")], "none"),
    ],
    ids=["money", "money here", "another kind", "declared", "a sum", "two controls", "another app", "a secret"],
)
async def test_never_ask_lifts_nothing_else(rule, nodes, effect):
    chain = await job(rule, nodes, Tap(x=300, y=150, effect=effect))
    assert chain.outcomes[0].control_type in ("needs_confirmation", "need_login")
    assert chain.phone.actions == []


async def test_never_ask_does_not_hold_after_a_no():
    chain = await job(never("Call", "call"), [button(0, "Delete"), button(1, "Call")], Tap(element=0), Tap(element=1))
    assert (await chain.answer(approved=False)).prompt.startswith("Tap “Call”")


def test_never_ask_lifts_no_commit():
    screen, rules = read_dump(dump(button(0, "Delete"))), Rulebook([never("Delete", "delete")], Guard())
    taps = Tap(element=0), CommitByTap(element=0, facts=CommitFacts(kind="save", line=1))
    assert [rules.lifts(Verdict("delete"), tap.aim(screen), screen) for tap in taps] == [True, False]


async def test_a_job_remembers_what_it_typed_across_a_question():
    phone = FormPhone("Comment", extra=[button(2, "Remove photo"), button((0, 600, 1000, 800), "Create")])
    plans = Plans(Type(element=0, text="Lovely"), Tap(element=1), Tap(element=2))
    chain = Chain("Comment", plans, phone)
    assert (await chain.start()).guarded.kind == "delete"
    chain.restart()
    asked = await chain.answer(approved=True)
    assert (asked.guarded.kind, asked.guarded.draft) == ("post", "Lovely")


async def test_a_question_calls_typed_only_what_the_job_typed():
    phone = FormPhone("Name", "Town", extra=[button(3, "Delete")])
    phone.values[1] = "Leeds"
    asked = await Chain("Tidy up", Plans(Type(element=0, text="Ana"), Tap(element=2)), phone).start()
    assert asked.prompt.splitlines()[1:] == ["Typed: “Ana”", "The screen shows: Town: Leeds"]
