"""Starting a task on any free phone of a pool."""

from devices.models import Pool
from tasks.lifecycle import starting
from tasks.lifecycle.actors import Actor
from tasks.lifecycle.locking import changing_device
from tasks.lifecycle.refusals import Code, Refusal
from tasks.lifecycle.sessions import open_session
from tasks.lifecycle.starting import JobSpec
from tasks.lifecycle.unattended import free_devices
from tasks.models import Task


def find_pool(actor: Actor, name: str) -> Pool:
    pool = Pool.objects.filter(actor.reach("pk"), name=name).first()
    if pool is None:
        raise Refusal(Code.DEVICE_NOT_FOUND, f"None of your pools is named {name!r}.")
    return pool


def start_in_pool(actor: Actor, spec: JobSpec, pool: Pool, idempotency_key: str | None = None) -> Task:
    """It displaces nothing, and leaves alone a phone whose question waits for a person."""
    return starting.once(
        actor,
        spec,
        idempotency_key,
        lambda: _on_a_free_phone(actor, spec, pool, idempotency_key),
        is_where_asked=lambda first: first.job.pool_id == pool.pk,
    )


def _on_a_free_phone(actor: Actor, spec: JobSpec, pool: Pool, key: str | None) -> Task:
    actor.require_operator(pool.pk)
    free = free_devices().filter(pool=pool)
    able = free.filter(**spec.abilities)
    # At random, so that callers who come together do not all queue for one phone's lock.
    for device_id in able.order_by("?").values_list("pk", flat=True):
        with changing_device(actor, device_id) as change:
            if change.task is None and able.filter(pk=device_id).exists():
                session = open_session(change)
                return starting.start_within(change, spec, session, False, key)
    unable = " On the free ones, another service plans the steps." if spec.abilities and free.exists() else ""
    raise Refusal(Code.DEVICE_BUSY, f"No phone of the pool {pool.name!r} can take this now.{unable} Try again later.")
