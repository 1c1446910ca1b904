import asyncio
import itertools

import pytest

from devices.agent.actions import Ask, Finish, LongPress, OpenApp, Press, Scroll, Swipe, Tap, Type, Wait
from devices.agent.planners.briefing import briefing
from devices.agent.reports import Done, Failure
from devices.agent.run import Dropped
from devices.protocol import Asked, Guidance
from tests.support.chain import Chain, Plans
from tests.support.dumps import StillPhone, button, dump, field, node

FINISH = Finish(success=True, summary="Done")
ASK = Ask(control_type="message_user", question="Which one?")
MENU = button(0, "Menu"), field(1, "Search", focused=True)


def chain_of(*plans, **task):
    return Chain("Look around", Plans(*plans), StillPhone(*MENU), **task)


async def test_every_action_reaches_the_phone_and_is_reported():
    chain = chain_of(
        Tap(element=0),
        LongPress(x=6, y=126),
        Type(element=1, text="tea"),
        Press(key="enter"),
        Scroll(direction="down"),
        Swipe(x=540, y=600, to_x=60, to_y=600),
        Press(key="back"),
        OpenApp(app="com.maps"),
        Wait(),
        FINISH,
    )
    assert isinstance(await chain.start(), Done)
    assert chain.phone.actions == [
        (500, 250), (10, 210), ("tea",), ("enter",), (500, 1500, 500, 500), (900, 1000, 100, 1000), ("back",),
        ("com.maps",),
    ]  # fmt: skip
    assert [step.summary for step in chain.steps[:3]] == [
        "Tapped “Menu”",
        "Long-pressed “Menu”",
        "Typed “tea” into “Search”, but the field still looks empty",
    ]
    assert [step.tokens for step in chain.steps] == [10] * 9


async def test_the_planner_sees_the_screen_only_once_it_has_settled():
    chain = chain_of(FINISH)
    chain.phone.upcoming = [None, None, dump(node(0, "Loading")), dump(node(3, "Ready")), dump(node(0, "Ready"))]
    await chain.start()
    assert chain.planner.seen[0].screen.elements[0].bounds.top == 200
    assert chain.planner.seen[0].screen.text == "Ready"


async def test_the_planner_is_told_that_nothing_changed_and_is_stopped_when_it_persists():
    chain = chain_of(Tap(element=0))
    result = await chain.start()
    assert "changed nothing" in chain.planner.seen[1].notice
    assert "going in circles" in result.message
    assert len(chain.steps) == 3


async def test_going_back_and_forth_between_screens_is_a_circle():
    apps = itertools.cycle(["sim.settings", "sim.contacts"])
    result = await Chain("Wander", Plans(lambda _: OpenApp(app=next(apps)))).start()
    assert "going in circles" in result.message


async def test_a_tap_is_dropped_if_something_else_has_moved_under_it():
    def slowly(_):
        chain.phone.show(button(0, "Sign out"))
        return Tap(element=0)

    chain = chain_of(slowly, FINISH)
    await chain.start()
    assert chain.phone.actions == []
    assert "screen changed" in chain.planner.seen[1].notice


@pytest.mark.parametrize("impossible", [Tap(element=99), Tap(x=5000, y=1), Type(element=0, text="x")])
async def test_impossible_plans_end_in_an_error(impossible):
    chain = chain_of(impossible)
    result = await chain.start()
    assert (type(result), result.tokens, chain.phone.actions) == (Failure, 60, [])


async def test_giving_up_is_not_success():
    assert isinstance(await chain_of(Finish(success=False, summary="No such app")).start(), Failure)


@pytest.mark.slow
async def test_context_and_memo_stay_bounded_over_200_steps():
    pages = itertools.count()

    def onward(_):
        chain.phone.show(button(0, "Menu"), node(1, f"Page {chr(0x4E00 + next(pages))}"))
        return Tap(element=0, thought="😀" * 1000, plan="😀" * 5000)

    chain = chain_of(*[onward] * 200, ASK, FINISH)
    asked = await chain.start(guidance=[Guidance(id=n, text="长" * 20_000) for n in (1, 2)])
    sizes = [len(briefing(seen)) for seen in chain.planner.seen]
    assert len(chain.steps) == 200
    assert sizes[200] < sizes[50] * 1.01
    Asked(task_id="t", seq=1, control_type=asked.control_type, prompt=asked.prompt, memo=asked.memo)


async def test_one_step_too_many_is_the_iteration_limit():
    chain = chain_of(Tap(element=0), max_steps=2)
    assert (await chain.start()).terminal == "iteration_limit"
    assert len(chain.phone.actions) == 2


async def test_a_continuation_knows_what_came_before():
    chain = chain_of(Tap(element=0, remember="Tea is $3"), ASK, FINISH)
    await chain.start(guidance=[Guidance(id=1, text="Be quick")])
    chain.restart()
    await chain.answer("The green one")
    told = briefing(chain.planner.seen[-1])
    assert all(part in told for part in ("Tapped “Menu”", "Tea is $3", "Be quick", "Which one?", "The green one"))


async def test_a_batch_row_starts_from_home():
    chain = Chain("Look", Plans(FINISH), fresh_start=True)
    chain.phone.launch("sim.settings")
    await chain.start()
    assert chain.planner.seen[0].screen.app == "sim.launcher"


async def interrupt_while_thinking(interrupt):
    """The plan is ready in the same instant as the interruption."""

    def think(_):
        interrupt(chain.run)
        return Tap(element=0)

    chain = chain_of(think, FINISH)
    await chain.start()
    return chain


async def test_guidance_discards_the_plan_in_the_making():
    chain = await interrupt_while_thinking(lambda run: run.steer(pause=False, guidance=[Guidance(id=1, text="No")]))
    assert (chain.phone.actions, chain.planner.seen[-1].guidance) == ([], ["No"])
    assert chain.outcomes[0].tokens == 20


async def test_a_pause_discards_the_plan_even_if_it_is_lifted_at_once():
    chain = await interrupt_while_thinking(lambda run: (run.steer(pause=True), run.steer(pause=False)))
    assert chain.phone.actions == []


async def test_a_cancel_does_not_wait_for_the_model():
    async def think_forever(_):
        chain.run.drop()
        await asyncio.Event().wait()

    chain = chain_of(think_forever)
    with pytest.raises(Dropped):
        await chain.start()
