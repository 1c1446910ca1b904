"""Starting a job for a caller: on which phone, in place of which task, and only once."""

from uuid import UUID

from django.db import IntegrityError

from devices.ids import lookup_id
from devices.models import Device, Pool
from tasks.lifecycle import deadlines, endings, results
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.change import Change
from tasks.lifecycle.jobs import JobSpec, add_job, why_unable
from tasks.lifecycle.locking import Id, changing_device, changing_session
from tasks.lifecycle.reading import read_task
from tasks.lifecycle.refusals import BadInput, Code, Refusal, no_such_session, routine_is_elsewhere, routine_is_retired
from tasks.lifecycle.sessions import earlier_jobs, open_session
from tasks.lifecycle.unattended import free_devices
from tasks.models import Job, Routine, Session, StopReason, Task, Terminal

# Which live task a start may stop: any, none, the one with this id, or (None) only the same user's own.
Displace = bool | UUID | None


def find_pool(actor: Actor, name: str) -> Pool:
    pool = Pool.objects.filter(actor.reach("pk"), name=name).first()
    if pool is None:
        raise Refusal(Code.DEVICE_NOT_FOUND, f"None of your pools is named {name!r}.")
    return pool


def start_task(
    actor: Actor,
    spec: JobSpec,
    *,
    device_id: Id | None = None,
    session_id: Id | None = None,
    pool: Pool | None = None,
    displace: Displace = None,
    idempotency_key: str | None = None,
) -> Task:
    """Start a job on a free phone of the pool, in the session, or in a new session on the device.

    If this user has already started one with this idempotency key, its first task is returned instead.
    """
    if (first := _first_with_key(actor, idempotency_key)) is None:
        results.check_schema(spec.output_schema)
        try:
            if pool is not None:
                return _start_in_pool(actor, spec, pool, idempotency_key)
            if session_id is not None:
                return _start_in_session(actor, spec, session_id, device_id, displace, idempotency_key)
            assert device_id is not None
            with changing_device(actor, device_id) as change:
                return _start(change, spec, open_session(change), displace, idempotency_key)
        except (IntegrityError, Refusal):
            # A rival with the same key may have committed first. Our displacement was rolled back with the rest.
            if (first := _first_with_key(actor, idempotency_key)) is None:
                raise
    is_same_job = (first.job.prompt, first.job.inputs) == (spec.prompt, spec.inputs)
    if not (is_same_job and _is_where_asked(first, device_id, session_id, pool)):
        raise BadInput(
            f"That idempotency_key belongs to task {first.pk}, which has another prompt or phone. Nothing was "
            "started: give each job a key of its own."
        )
    return first


def _first_with_key(actor: Actor, key: str | None) -> Task | None:
    if key is None:
        return None
    pk = Job.objects.filter(user=actor.user_id, idempotency_key=key).values_list("pk", flat=True).first()
    return None if pk is None else read_task(actor, pk)


def _is_where_asked(first: Task, device_id: Id | None, session_id: Id | None, pool: Pool | None) -> bool:
    if pool is not None:
        return first.job.pool_id == pool.pk
    if device_id is not None and lookup_id(device_id) != first.device_id:
        return False
    return session_id is None or Session.objects.filter(pk=lookup_id(session_id), device=first.device_id).exists()


def _start_in_pool(actor: Actor, spec: JobSpec, pool: Pool, key: str | None) -> Task:
    """Take a free phone. This displaces nothing, and leaves alone a phone whose question waits for a person."""
    actor.require_operator(pool.pk)
    free = able = free_devices().filter(pool=pool)
    if spec.driven:
        able = able.filter(can_be_driven=True)
    if spec.runs_a_program:
        able = able.filter(can_replay=True)
    # At random, so that callers who come together do not all queue for one phone's lock.
    for device_id in able.order_by("?").values_list("pk", flat=True):
        with changing_device(actor, device_id) as change:
            if change.task is None and able.filter(pk=device_id).exists():
                return _start(change, spec, open_session(change), False, key)
    only_unable_are_free = (spec.driven or spec.runs_a_program) and free.exists()
    why = " On the free ones, another service plans the steps." if only_unable_are_free else ""
    raise Refusal(Code.DEVICE_BUSY, f"No phone of the pool {pool.name!r} can take this now.{why} Try again later.")


def _start_in_session(
    actor: Actor, spec: JobSpec, session_id: Id, device_id: Id | None, displace: Displace, key: str | None
) -> Task:
    with changing_session(actor, session_id) as (change, session):
        if session.ended_at is not None:
            raise no_such_session()
        if device_id is not None and lookup_id(device_id) != session.device_id:
            raise BadInput("That session is on another device. Leave out device_id.")
        earlier = earlier_jobs(session)
        task = _start(change, spec, session, displace, key)
        task.earlier = earlier if task.live else None
        return task


def _start(change: Change, spec: JobSpec, session: Session, displace: Displace, key: str | None) -> Task:
    device = change.device
    change.actor.require_operator(device.pool_id)
    if spec.routine_version_id is not None:
        _check_routine(Routine.objects.get(versions=spec.routine_version_id), device)
    if device.online and (why := why_unable(device, spec)):
        raise BadInput(why)
    if live := change.task:
        if not _may_displace(change.actor, live, displace):
            raise Refusal(
                Code.DEVICE_BUSY,
                f"Task {live.pk}, which is {_whose(live.job, change.actor)}, is live on this phone. Wait for it to "
                "end. Pass displace: true only if your user wants it stopped midway.",
            )
        endings.stop(change, StopReason.DISPLACED, "A newer task took its place on the phone.")
    task = add_job(change, spec, session)
    task.job.idempotency_key, task.job.displaced_id = key, live.pk if live else None
    if deadlines.is_lost(device, change.now):
        endings.complete(change, Terminal.DEVICE_OFFLINE, "The phone is offline.")
    return task


def _may_displace(actor: Actor, live: Task, displace: Displace) -> bool:
    if displace is None:
        return live.job.user_id == actor.user_id and live.job.batch_id is None
    return displace is True or displace == live.pk


def _whose(job: Job, actor: Actor) -> str:
    if job.batch_id:
        return "a batch's"
    return "yours" if job.user_id == actor.user_id else "not yours"


def _check_routine(routine: Routine, device: Device) -> None:
    if routine.retired_at is not None:
        raise routine_is_retired(routine.name)
    if routine.pool_id != device.pool_id:
        raise routine_is_elsewhere(routine.name, routine.pool.name)
