"""A routine asks for a login, skips one that does not come, and records no secret."""

import json

import pytest

from devices.agent.actions import Ask, Type
from devices.agent.drivers.simulated import SimulatedPhone
from devices.agent.planners.scripted import COFFEE_PROMPT
from devices.agent.run import Done
from tests.support.chain import Chain
from tests.support.dumps import StillPhone, button, field, node
from tests.support.teaching import (
    LOGIN,
    finish,
    index_of,
    replay,
    tap,
    teach,
    through,
)


def a_coffee():
    return teach(COFFEE_PROMPT.replace("latte", "Latte"), "Order a {drink} from Corner Coffee")


async def test_a_login_is_asked_for_and_no_secret_is_in_a_record():
    routine = await a_coffee()
    chain = replay(routine, drink="Espresso")
    assert [field.name for field in (await chain.start()).fields] == ["email", "password"]
    assert (await through(chain, chain.outcomes[-1])).data == {"drink": "Espresso", "paid": "$2.80"}
    kept = json.dumps([[step.record for step in chain.steps], [getattr(o, "memo", 0) for o in chain.outcomes]])
    assert not any(value in kept + routine.to_file().decode() for value in LOGIN.values())


@pytest.mark.parametrize(("steps", "restarts"), [(1, False), (1, True), (3, False)])
async def test_a_user_name_that_an_earlier_job_left_on_the_screen_is_not_recorded(steps, restarts):
    chain = Chain(COFFEE_PROMPT)
    await chain.start()
    chain.task["max_steps"] = steps
    await chain.answer(**LOGIN)
    assert any(LOGIN["email"] in widget.text for widget in chain.phone.page.widgets)
    if restarts:
        chain.restart()
    await chain.start()
    assert LOGIN["email"] not in json.dumps([step.record for step in chain.steps])


def signed_in():
    phone = SimulatedPhone(pace_s=0)
    phone.apps["sim.coffee"].values["email"], phone.apps["sim.coffee"].place = "someone", "menu"
    return phone


async def test_a_login_that_is_no_longer_asked_for_is_skipped():
    chain = replay(await a_coffee(), signed_in(), drink="Cold brew")
    assert (await chain.start()).guarded.kind == "pay"
    assert len(chain.steps) == 2


class Site(StillPhone):
    """Every page has the Basket link. Signing in leads to a page of its own."""

    def __init__(self, signed_in=False, accepts=True):
        super().__init__()
        self.place, self.signed_in, self.accepts, self.typed = "home", signed_in, accepts, ""

    async def observe(self):
        pages = {
            "home": [node(3, "Offers", name="offers"), "" if self.signed_in else button(5, "Sign in", kind="View")],
            "login": [field(3, "Password", self.typed, password=True, focused=True), button(6, "Enter")],
            "account": [node(3, "Profile", name="profile"), node(7, "Orders", name="orders")],
            "basket": [node(3, "Your basket is empty")],
        }
        self.show(button(0, "Basket", name="basket"), *pages[self.place])
        return await super().observe()

    async def tap(self, x, y):
        after_login = "account" if self.accepts else "login"
        self.place = {2: "basket", 7: "login", 8: after_login}.get(y // 100, self.place)

    async def set_text(self, text):
        self.typed = "•" * len(text)


async def a_look_at_the_basket():
    ask = Ask(control_type="need_login_details", question="Password?", fields=[{"name": "password"}])
    secret = lambda seen: Type(element=index_of("Password", seen), secret="password")  # noqa: E731
    return await teach("Look", "Look", Site(), tap("Sign in"), ask, secret, tap("Enter"), tap("Basket"), finish())


async def test_a_skipped_login_does_not_need_the_page_that_it_leads_to():
    chain = replay(await a_look_at_the_basket(), Site(signed_in=True))
    assert isinstance(await chain.start(), Done)
    assert (chain.phone.place, len(chain.steps)) == ("basket", 1)


async def test_it_does_not_go_on_past_a_refused_login_by_a_link_that_every_page_has():
    chain = replay(await a_look_at_the_basket(), Site(accepts=False))
    assert (await through(chain)).fell_back_at == 4
    assert chain.phone.place == "login"


async def test_a_login_that_was_not_taught_is_asked_for():
    routine = await teach("Order a Latte", "Order a {drink}", signed_in())
    chain = replay(routine, drink="Espresso")
    assert isinstance(await through(chain), Done)
    assert [effect.detail for effect in chain.phone.effects] == ["Espresso $2.80"]
    assert all(step.replayed for step in chain.steps)


async def test_a_refused_login_is_asked_for_once_more_and_then_handed_over():
    chain = replay(await a_coffee(), drink="Espresso")
    chain.phone.apps["sim.coffee"]._sign_in = lambda: None
    await chain.start()
    assert (await chain.answer(**LOGIN)).control_type == "need_login_details"
    assert [step.action for step in chain.steps] == ["open_app", "type", "type", "tap"]
    assert (await chain.answer(identity="kim", password="another-try")).fell_back_at is not None
    assert [step.action for step in chain.steps].count("tap") == 2
