"""What `handrail up --demo` gives a newcomer to look at."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from django.contrib.auth.models import User

from config.serving import welcome
from devices.agent.planners.scripted import COFFEE_PROMPT
from devices.models import Device
from devices.routines.program import read_program
from tasks import lifecycle, routines
from tasks.batches.demo import PROMPT, seed_demo
from tasks.lifecycle import SYSTEM, Answer, JobSpec, in_thread
from tasks.models import Handoff, Routine, RoutineVersion, Task
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

# Name and pool. The batch has phones of its own, so that the first stays free for the newcomer's tasks.
PHONES = {"Simulated phone": "demo", "Simulated worker 1": "demo batch", "Simulated worker 2": "demo batch"}
ROUTINE_NAME = "Tell a customer"
EXAMPLE = PROMPT.format(order="0040", name="Imani")

T = TypeVar("T")


async def stage(phone: Device, *batch_phones: Device) -> None:
    """Have a coffee order waiting for a person, and then a batch under way on a routine."""
    await _until(_is_idle, phone)
    await in_thread(_order_coffee, phone)
    await _until(_is_idle, phone)
    pool = await in_thread(lambda: batch_phones[0].pool)
    routine = None
    if not await in_thread(Routine.objects.filter(pool=pool).exists):
        with suppress(lifecycle.Refusal):  # someone has taken the phone, or stopped the job
            routine = await _teach(batch_phones[0])
    await in_thread(lambda: seed_demo(pool, User.objects.get(username=welcome.USERNAME), routine))


async def _teach(phone: Device) -> RoutineVersion:
    """Make the demo's routine as any other is made: from a job that the phone really carries out."""
    await _until(_is_idle, phone)
    task = await in_thread(_start_example, phone)
    await _until(_has_ended, task)
    return await in_thread(_save_routine, task)


def _save_routine(example: Task) -> RoutineVersion:
    draft = routines.draft_from(SYSTEM, example.pk, PROMPT)
    draft.read_pictures()
    # A draft takes any button that sends a form for a commit. Its reader knows that this one saves nothing.
    source = draft.source.replace('commit("save", find("Start chat"))', 'find("Start chat").tap()')
    return routines.keep(SYSTEM, ROUTINE_NAME, replace(draft, program=read_program(source)))


async def _until(holds: Callable[[T], bool], subject: T) -> None:
    while not await in_thread(holds, subject):  # noqa: ASYNC110
        await asyncio.sleep(0.2)


def _is_idle(phone: Device) -> bool:
    # Its last connection may be that of an earlier run, which was killed.
    connected = Device.objects.filter(pk=phone.pk, connection__gt=phone.connection).exists()
    return connected and not Task.objects.filter(LIVE, device=phone).exists()


def _order_coffee(phone: Device) -> None:
    if not Handoff.objects.filter(OPEN, device=phone).exists():
        with suppress(lifecycle.Refusal):  # someone has just started a task of their own
            lifecycle.start_task(SYSTEM, JobSpec(COFFEE_PROMPT, fresh_start=True), device_id=phone.pk, displace=False)


def _start_example(phone: Device) -> Task:
    # A run that was killed halfway may have left its question, which would keep the batch off this phone.
    for left in Handoff.objects.filter(OPEN, device=phone, task__job__prompt=EXAMPLE, task__job__user=None):
        lifecycle.cancel_task(SYSTEM, left.pk)
    return lifecycle.start_task(SYSTEM, JobSpec(EXAMPLE, fresh_start=True), device_id=phone.pk, displace=False)


def _has_ended(task: Task) -> bool:
    """Whether the example's job is over. If it asks to send its message, this approves."""
    newest = lifecycle.read_newest(SYSTEM, task.pk)
    if newest.is_asking:
        lifecycle.answer_handoff(SYSTEM, newest.pk, Answer(approved=True))
        return False
    return not newest.live
