"""The tools that start and steer tasks."""

from typing import Annotated, Any, NotRequired, Self

from django.db.models import Q
from pydantic import Field, StrictBool, model_validator
from typing_extensions import TypedDict

from devices.ids import lookup_id
from devices.models import Pool
from devices.protocol import MAX_FIELDS
from tasks import lifecycle, routines
from tasks.lifecycle import MAX_QUEUE_WAIT_S, MAX_RUN_S, MAX_STEPS, MAX_TEXT_CHARS, Actor, Answer, JobSpec, in_thread
from tasks.mcp.arguments import WAIT_S, AnyDevice, Inputs, Name, Number, OneTask, Prompt, Seconds, Text
from tasks.mcp.device_tools import given_or_default
from tasks.mcp.elicitation import Offers
from tasks.mcp.reading_tools import Monitor, phone_task_monitor, show
from tasks.mcp.registry import ACTS, SETS, STOPS, tool
from tasks.mcp.views import TaskView, optional_id
from tasks.models import Status, Task

DELIVERY_WAIT_S = 2


class RunTask(AnyDevice):
    prompt: Prompt | None = None
    """The whole job in plain words, with the app and every detail needed. Never a password or card number."""
    routine: Name | None = None
    """In place of prompt: the name of a routine to replay, from routine_list."""
    inputs: Inputs | None = None
    """A value for each of the routine's inputs. Write a sum as 1234.50, and a date as 2027-01-31."""
    session_id: str | None = None
    """Run in this session, on its phone. Leave it out to open a new one."""
    pool: Name | None = None
    """Use any free phone of this pool, in place of device_id. It stops no task: with none free, device_busy."""
    output_schema: dict[str, Any] | None = None
    """A JSON Schema that result.data must fit. Otherwise the task ends as agent_error, with error.data."""
    per_call_timeout_s: Annotated[float, Field(ge=1, le=MAX_RUN_S), Number] = JobSpec.per_call_timeout_s
    """Seconds of running time allowed. Time pending or paused is not counted."""
    queue_wait_timeout_s: Annotated[float, Field(ge=1, le=MAX_QUEUE_WAIT_S), Number] = JobSpec.queue_wait_timeout_s
    """Seconds to wait for the phone to start it."""
    max_steps: Annotated[int, Field(ge=1, le=MAX_STEPS), Number] | None = None
    """Left out, it is 200, or 2,000 for a routine."""
    drive: bool = False
    """Plan each step yourself, through phone_task_act. A phone that has no model of its own needs this."""
    timeout_s: Seconds = WAIT_S
    """With drive, seconds to wait for the first turn, at most 120."""
    displace: bool | None = None
    """Left out, it stops only your own live task. True stops anyone's. With false, any live task means device_busy."""
    idempotency_key: Name | None = None
    """Any text unique to this job. A repeat returns the first task, which makes this call safe to retry."""

    @model_validator(mode="after")
    def _names_one_job(self) -> Self:
        if bool(self.prompt) == bool(self.routine):
            raise ValueError("give a prompt or a routine, and not both")
        if self.inputs and not self.routine:
            raise ValueError("inputs are for a routine")
        if self.drive and self.routine:
            raise ValueError("a routine plans its own steps, so leave out drive")
        return self

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if self.pool and (self.device_id or self.session_id or self.displace):
            raise ValueError("pool chooses a free phone, so leave out device_id, session_id and displace")
        return self


class Started(TaskView):
    displaced_task_id: str | None
    monitor_timed_out: NotRequired[bool]


@tool("Run a task on a phone", ACTS)
async def phone_run_task(actor: Actor, arguments: RunTask) -> Started:
    """Start a job on an Android phone. It returns at once, before the work is done: next call
    phone_task_monitor with the task_id, and follow next_action in every reply. With drive: true it waits for the
    first turn and returns that, for phone_task_act.

    A phone runs one task at a time, and starting another stops your live one. So never call this again to
    check on a task, to answer its question or to correct it; use phone_task_monitor and phone_task_message."""
    run = in_thread if arguments.output_schema else lifecycle.without_lock  # checking a schema can take a while
    started = await run(_start, actor, arguments)
    if not arguments.drive:
        return started
    # No page is offered here: a host takes one up by making the call again, which would start the job anew.
    waiting = Monitor(task_id=started["task_id"], timeout_s=arguments.timeout_s)
    view = await phone_task_monitor(actor, waiting, Offers())
    return {**view, "displaced_task_id": started["displaced_task_id"]}


def _start(actor: Actor, arguments: RunTask) -> Started:
    pool, device_id, session_id = None, arguments.device_id, arguments.session_id
    if arguments.pool:
        pool = lifecycle.find_pool(actor, arguments.pool)
        its_pool = Q(pk=pool.pk)
    elif session_id:
        its_pool = Q(devices__sessions=lookup_id(session_id))
    else:
        device_id = given_or_default(actor, device_id)
        its_pool = Q(devices=lookup_id(device_id))
    task = lifecycle.start_task(
        actor,
        _job(actor, arguments, its_pool),
        device_id=device_id,
        session_id=session_id,
        pool=pool,
        displace=arguments.displace,
        idempotency_key=arguments.idempotency_key,
    )
    return {**show(task), "displaced_task_id": optional_id(task.job.displaced_id)}  # type: ignore[typeddict-item]  # no wait


def _job(actor: Actor, arguments: RunTask, its_pool: Q) -> JobSpec:
    options = arguments.model_dump(include={"per_call_timeout_s", "queue_wait_timeout_s", "max_steps", "output_schema"})
    if arguments.prompt:
        return JobSpec(arguments.prompt, driven=arguments.drive, **options)
    pool_id = Pool.objects.filter(actor.reach("pk"), its_pool).values_list("pk", flat=True).first()
    return routines.job_for(routines.find(actor, str(arguments.routine), pool_id), arguments.inputs or {}, **options)


class Message(OneTask):
    text: Text | None = None
    """Guidance for a live task, or your user's answer in their own words."""
    approved: StrictBool | None = None
    """Your user's decision on a needs_confirmation question. Never your own."""
    fields: Annotated[
        dict[Name, Annotated[str, Field(max_length=MAX_TEXT_CHARS)]] | None, Field(max_length=MAX_FIELDS)
    ] = None
    """Secret values from your user, by the names in handoff.fields. The phone's model never sees them."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.text is None and self.approved is None and not self.fields:
            raise ValueError("give text, approved or fields")
        return self


class Sent(TypedDict):
    task_id: str
    delivered_to_device: bool
    continuation_task_id: NotRequired[str]


@tool("Answer or guide a task", ACTS)
async def phone_task_message(actor: Actor, arguments: Message) -> Sent:
    """Answer a task's question, or guide a task that is still live.

    If the task ended with needs_user_control, pass on what your user said; never answer or approve for them.
    If they did the step on the phone, send "done". The reply has continuation_task_id: a new task that goes
    on with the job. Monitor that one. delivered_to_device is always false for an answer; that is no failure.
    Sending the same answer again is safe. After device_busy or device_offline the question is still open.
    By default only a person at handoff.url can approve a payment, transfer or order; you can pass on a no.

    If the task is live, text is guidance. It is kept until the phone has it, so do not send it again when
    delivered_to_device is false. It does not pause or resume the task."""
    message = Answer(arguments.text, arguments.approved, arguments.fields or {})
    task = await lifecycle.without_lock(lifecycle.send_message, actor, arguments.task_id, message, arguments.session_id)
    if task.continuation_id is not None:
        return {
            "task_id": str(task.pk),
            "delivered_to_device": False,
            "continuation_task_id": str(task.continuation_id),
        }

    guidance_id = task.last_guidance_id

    def delivered(task: Task) -> bool:
        return all(note["id"] != guidance_id for note in task.guidance)

    task = await lifecycle.wait_for_task(
        task,
        lambda task: lifecycle.read_task(actor, task.pk),
        lambda task: delivered(task) or not task.live,
        DELIVERY_WAIT_S,
    )
    return {"task_id": str(task.pk), "delivered_to_device": delivered(task)}


@tool("Pause a task", SETS)
def phone_task_pause(actor: Actor, arguments: OneTask) -> TaskView:
    """Ask the phone to stop between two steps. The reply says pausing; phone_task_monitor then returns once
    the task is paused, or completed if it finished first. It stays paused until phone_task_resume."""
    task = lifecycle.pause_task(actor, arguments.task_id, arguments.session_id)
    view = show(task)
    if task.status in (Status.PENDING, Status.RUNNING):
        view["status"] = "pausing"
    return view


class Resume(OneTask):
    instruction: Text | None = None
    """Guidance for the phone as it goes on."""


@tool("Resume a task", ACTS)
def phone_task_resume(actor: Actor, arguments: Resume) -> TaskView:
    """Let a paused task go on under the same task_id, then monitor it again. It cannot answer a
    needs_user_control question; use phone_task_message for that."""
    return show(lifecycle.resume_task(actor, arguments.task_id, arguments.session_id, arguments.instruction))


class Cancel(OneTask):
    reason: Text | None = None
    """Kept in the history."""


@tool("Cancel a task", STOPS)
def phone_task_cancel(actor: Actor, arguments: Cancel) -> TaskView:
    """Stop a job for good, given any of its tasks: an open question closes, and a live task or continuation stops.
    The phone takes at most one more action, and nothing is undone. The reply is the job's newest task; if the job
    was already over, it shows how it ended."""
    return show(lifecycle.cancel_task(actor, arguments.task_id, arguments.session_id, arguments.reason))
