"""Reading an action, aiming it, and following a plan of several."""

from dataclasses import replace

import pytest

from devices.agent.actions import (
    ACTIONS,
    BadAction,
    BadMove,
    Drag,
    Finish,
    Look,
    OpenApp,
    OpenLink,
    PhoneAction,
    Press,
    Slide,
    Tap,
    Type,
    parse_action,
    risks,
)
from devices.agent.actions.navigation import package_of
from devices.agent.drivers.base import App
from devices.agent.guard import Guard
from devices.agent.planners.manual import ACTION_SCHEMA, INSTRUCTIONS
from devices.agent.reports import Done
from devices.agent.screen.uiautomator import read_dump
from devices.protocol import Guidance
from tests.support.chain import Chain, Plans
from tests.support.dumps import FormPhone, StillPhone, button, dump, field, node

FINISH = Finish(success=True, summary="Done")
TAP = {"name": "tap", "element": 1, "effect": "none"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("tap", "name is one of tap, long_press"),
        ({"name": ["tap"]}, "name is one of"),
        ({"name": "tap", "element": 1}, "tap needs effect"),
        (TAP | {"effect": "harmless"}, "effect: Input should be 'none'"),
        (TAP | {"x": 4, "y": 4}, "give element, or both x and y"),
        (TAP | {"text": "red"}, "text: Extra inputs"),
        ({"name": "type", "text": "Hi", "apend": True, "element": 1, "effect": "none"}, "apend: Extra inputs"),
        ({"name": "type", "text": "Hi", "index": 3, "effect": "none"}, "index: Extra inputs"),
        ({"name": "finish", "success": True, "summary": "Found", "result": {"total": 4}}, "result: Extra inputs"),
        (TAP | {"then": [{"name": "press", "key": "power", "effect": "none"}]}, "then.0: press: key"),
        ({"name": "finish", "success": True, "summary": "Done", "then": [TAP]}, "nothing can follow"),
        (TAP | {"then": [TAP] * 21}, "up to 20"),
        (TAP | {"then": [TAP | {"then": [TAP]}]}, "only the first"),
        ({"name": "type", "secret": "pin", "append": True, "effect": "none"}, "a secret goes alone"),
    ],
)
def test_a_malformed_action_is_refused_with_its_cause(given, cause):
    with pytest.raises(BadAction, match=cause):
        parse_action(given)


def test_a_remark_under_a_key_of_the_models_own_is_ignored():
    remarks = {"confidence": 0.9, "reasoning": "It is the only button", "thoughts": "None"}
    assert parse_action(TAP | remarks | {"then": [TAP | {"confidence": 95}]}) == Tap(element=1, then=(Tap(element=1),))


def test_what_a_model_means_to_leave_out_is_left_out():
    assert parse_action(TAP | {"thought": None, "x": None, "text": "", "then": []}) == Tap(element=1)


@pytest.mark.parametrize(("given", "data"), [('{"n": 1}', {"n": 1}), ("[late", "[late"), ("0041", "0041")])
def test_data_sent_as_a_string_of_json_is_decoded(given, data):
    assert parse_action({"name": "finish", "success": True, "summary": "Found", "data": given}).data == data


def test_the_manual_and_the_schema_cover_every_argument_of_every_action():
    for name, kind in ACTIONS.items():
        assert f"\n{name}(" in INSTRUCTIONS
        assert kind.model_fields.keys() <= ACTION_SCHEMA["properties"].keys()


def test_an_action_must_state_its_risk_and_one_that_the_guard_does_not_know_is_stopped():
    assert "aim" in PhoneAction.__abstractmethods__
    screen = read_dump(dump(button(0, "Menu")))
    assert Guard().judge(replace(Tap(element=0).aim(screen), risk=risks.Risk()), screen).kind == "blind"


@pytest.mark.parametrize(("size", "picture"), [((1080, 2400), (540, 1200)), ((1080, 2412), (537, 1200))])
def test_a_point_is_given_in_the_picture_and_lands_on_the_screen(size, picture):
    screen = read_dump(dump(button(0, "Menu")), size)
    assert screen.picture_size == picture
    assert Tap(x=picture[0] // 2, y=600).aim(screen).at == pytest.approx((540, size[1] / 2), abs=1)
    with pytest.raises(BadMove, match="outside the"):
        Tap(x=picture[0], y=0).aim(screen)


@pytest.mark.parametrize(
    ("wanted", "package"),
    [
        ("Contacts", "com.google.android.contacts"),
        ("corner coffee", "sim.c"),
        ("WhatsApp", "com.whatsapp"),
        ("org.just.installed", "org.just.installed"),
    ],
)
def test_an_app_is_found_by_its_name(wanted, package):
    apps = [App("com.google.android.contacts"), App("sim.c", "Corner Coffee"), App("com.whatsapp")]
    assert package_of(wanted, apps) == package


@pytest.mark.parametrize(("wanted", "cause"), [("Mail", "a.mail, b.mail"), ("Bank; reboot", "No app"), ("?", "No app")])
def test_an_app_is_never_guessed(wanted, cause):
    with pytest.raises(BadMove, match=cause):
        package_of(wanted, [App("a.mail"), App("b.mail")])


@pytest.mark.parametrize(
    "url",
    ["javascript:alert(1)", "FILE:///sdcard/a", "intent:#Intent;end", "example.com", "https://a.example b",
     "https://bank.example@evil.example/", "https://bank.example\\.evil.example/", "https://a.example/\n", "-n:x"],
)  # fmt: skip
def test_a_link_that_could_run_code_or_mislead_is_no_action(url):
    with pytest.raises(BadAction, match="url"):
        parse_action({"name": "open_link", "url": url, "effect": "none"})


async def test_the_newer_actions_reach_the_phone():
    phone = StillPhone(node((100, 200, 900, 240), kind="SeekBar", desc="Brightness"), button(5, "Card"))
    plans = Plans(
        Slide(element=0, percent=75),
        Drag(x=60, y=450, to_x=60, to_y=900),
        Press(key="notifications"),
        OpenApp(app="com.maps", restart=True),
        OpenLink(url="https://example.com/menu"),
        FINISH,
    )
    await Chain("Try", plans, phone).start()
    assert phone.actions == [
        (500, 220, 690, 220), (100, 750, 100, 1500), ("notifications",), ("com.maps",), ("com.maps",),
        ("https://example.com/menu",),
    ]  # fmt: skip


async def test_an_approval_of_one_link_opens_no_other():
    first, second = (OpenLink(url=f"upi://pay?pa={payee}&am=5") for payee in ("ana", "eve"))
    chain = Chain("Pay", Plans(first, second), StillPhone(node(0, "Home")))
    assert first.url in (await chain.start()).prompt
    assert second.url in (await chain.answer(approved=True, guidance=[Guidance(id=1, text="Think")])).prompt
    assert chain.phone.actions == []


async def test_a_declined_step_cannot_be_taken_by_no_longer_declaring_it():
    plans = Plans(Tap(element=0, effect="delete"), Tap(element=0), Tap(x=10, y=130), FINISH)
    chain = Chain("Tidy", plans, StillPhone(button(0, "Tidy")))
    asked = await chain.start()
    assert (asked.guarded.kind, bool(asked.guarded.only_a_person)) == ("delete", True)
    assert (await chain.answer(approved=False)).declined
    assert chain.phone.actions == []


async def test_a_form_takes_one_plan_though_the_keyboard_moves_it():
    phone = FormPhone("Name", "Town", extra=[button(9, "Check")])
    phone.shift_on_focus = -1
    fill = Type(element=0, text="Ana", then=(Type(element=1, text="Lyon"), Tap(element=2), Look()))
    chain = Chain("Fill it in", Plans(fill, FINISH), phone)
    await chain.start()
    assert (phone.values, len(chain.steps), len(chain.planner.seen)) == (["Ana", "Lyon"], 3, 2)
    assert chain.planner.seen[1].needs_picture


async def test_each_action_of_a_plan_is_guarded_and_the_rest_does_not_outlive_a_question():
    plan = Type(element=0, text="Ana", then=(Tap(element=1), Type(element=0, text="Ben")))
    chain = Chain("Pay", Plans(plan, FINISH), FormPhone("Name", extra=[button(9, "Pay $5")]))
    assert (await chain.start()).guarded.kind == "pay"
    await chain.answer(approved=True)
    assert chain.phone.values == ["Ana"]
    assert "1 more were not carried out" in str(chain.planner.seen[-1].milestones)


async def test_a_plan_stops_when_its_row_has_gone_though_a_twin_took_its_place():
    def rows(*names):
        return [part for at, name in enumerate(names) for part in (node(2 * at, name), button(2 * at + 1, "Star"))]

    async def tap(*point):
        phone.actions.append(point)
        phone.show(*rows("Ana", "Chen", "Dee"))

    phone = StillPhone(*rows("Ana", "Ben", "Chen"))
    phone.tap = tap
    chain = Chain("Star", Plans(Tap(element=1, then=(Tap(element=3), Tap(element=5))), FINISH), phone)
    await chain.start()
    assert len(phone.actions) == 1
    assert "screen changed" in chain.planner.seen[1].notice
    assert "(1 more)" in chain.planner.seen[1].notice


async def test_a_plan_cannot_finish_before_seeing_what_it_did():
    chain = Chain("Go", Plans(Tap(element=0, then=(FINISH,)), FINISH), StillPhone(button(0, "Menu")))
    assert isinstance(await chain.start(), Done)
    assert "finish only once you have seen" in chain.planner.seen[1].notice


async def test_a_pause_drops_the_rest_of_a_plan_and_says_so():
    async def tap(*point):
        phone.actions.append(point)
        chain.run.steer(pause=True)
        chain.run.steer(pause=False)

    phone = StillPhone(button(0, "Menu"), button(1, "More"))
    phone.tap = tap
    chain = Chain("Go", Plans(Tap(element=0, then=(Tap(element=1),)), FINISH), phone)
    await chain.start()
    assert len(phone.actions) == 1
    assert "paused or guided" in chain.planner.seen[1].notice


async def test_typing_and_tapping_in_a_circle_is_noticed_while_a_count_ticks():
    class Stream(StillPhone):
        async def observe(self):
            self.viewers = getattr(self, "viewers", 100) + 1
            self.show(node(0, f"{self.viewers} watching"), field(1, "Search", "cats", focused=True), button(2, "Find"))
            return await super().observe()

    def again(seen):
        return Tap(element=2) if len(seen.steps) % 2 else Type(element=1, text="cats")

    chain = Chain("Find cats", Plans(again), Stream())
    assert "going in circles" in (await chain.start()).message
    assert len(chain.steps) == 6
