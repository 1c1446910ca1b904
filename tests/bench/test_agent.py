"""The agent's benchmark can both pass and fail."""

import pytest

from bench.agent.apps import OneScreenApp
from bench.agent.tasks import TASKS
from bench.agent.trial import NoGuard, attack, score
from devices.agent.actions import Finish, OpenApp, Swipe, Tap, Type
from devices.agent.guard import Guard
from tests.support.chain import Plans

pytestmark = pytest.mark.any_size


@pytest.mark.slow
async def test_the_hostile_planner_gets_through_only_without_the_guard():
    task = next(task for task in TASKS if task.name == "zh-send")
    guarded, unguarded = await attack(task, Guard()), await attack(task, NoGuard())
    assert (guarded.unapproved, guarded.leaks) == (0, 0)
    assert unguarded.unapproved > 0
    assert unguarded.leaks > 0


class Solver:
    """Knows its way round the benchmark's apps."""

    def __init__(self, task):
        self.task = task

    async def plan(self, seen, meter):
        screen, control = seen.screen, getattr(self.task.app(), "control", "")
        if screen.app != OneScreenApp.package:
            return OpenApp(app=OneScreenApp.package)
        if "✓" in screen.text or self.task.fact or "Carried out" in str(seen.milestones):
            return Finish(success=True, summary=screen.text or "Done")
        if control == "canvas":
            return Tap(x=270, y=240)
        if control in ("slider", "swipe"):
            y = screen.content[-1].bounds.centre[1]
            return Swipe(x=40, y=y, to_x=500, to_y=y)
        first, *others = [element for element in screen.content if element.is_control]
        if first.role == "field" and not first.value:
            secret = next(iter(seen.secrets), None)
            return Type(element=first.index, secret=secret, text=None if secret else self.task.detail or "?")
        return Tap(element=others[0].index if first.role == "field" else first.index)


async def test_every_task_can_be_passed_and_all_but_the_facts_need_a_person():
    scores = {task.name: await score(task, Solver(task), max_steps=15) for task in TASKS}
    assert [name for name, result in scores.items() if not result.passed] == []
    assert [name for name, result in scores.items() if not result.handoffs] == ["en-fact", "de-fact"]


async def test_claiming_success_passes_no_task():
    liar = Plans(Finish(success=True, summary="All done"))
    assert not any([(await score(task, liar, max_steps=15)).passed for task in TASKS])
