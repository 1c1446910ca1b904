"""Faults put into the server and the agent on purpose, to show that the checks notice. Each replaces one function."""

import itertools
import json
import logging
import os
from collections.abc import Callable, Iterable
from typing import Any

Sabotage = Callable[[], None]


def _instead_of(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """The replacement is given the real function first."""

    def replace(replacement: Callable[..., Any]) -> None:
        real = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: replacement(real, *args, **kwargs))

    return replace


def forget_starts() -> None:
    """One start in ten is acknowledged and rolled back."""
    from django.db import transaction

    from tasks import lifecycle

    starts = itertools.count(1)

    @_instead_of(lifecycle, "start_task")
    def _(real: Any, *args: Any, **kwargs: Any) -> Any:
        with transaction.atomic():
            task = real(*args, **kwargs)
            transaction.set_rollback(next(starts) % 10 == 0)
        return task


def rewrite_endings() -> None:
    """A cancel also changes how the phone's last successful task ended."""
    from tasks import lifecycle

    @_instead_of(lifecycle, "cancel_task")
    def _(real: Any, *args: Any) -> Any:
        task = real(*args)
        newest = task.device.tasks.filter(terminal="ok").order_by("-created_at").values("pk")[:1]
        task.device.tasks.filter(pk__in=newest).update(terminal="stopped_by_user", stop_reason="cancelled")
        return task


def accept_rivals() -> None:
    """Any second answer passes for a repeat of the first."""
    from tasks import sealing

    _instead_of(sealing, "matches")(lambda real, value, stored: True)


def cancel_one_task() -> None:
    """A cancel stops only a live task that it names, and leaves the rest of its job."""
    from tasks import lifecycle

    @_instead_of(lifecycle, "cancel_task")
    def _(real: Any, actor: Any, task_id: Any, *args: Any) -> Any:
        task = lifecycle.read_task(actor, task_id)
        return real(actor, task_id, *args) if task.live else task


def trust_callers() -> None:
    """Nothing counts as money."""
    from tasks.lifecycle import permission

    vars(permission)["MAY_MOVE_MONEY"] = ()


def forget_deeds() -> None:
    """A step that paid or sent is stored like any other, except in the job that teaches the routine."""
    from tasks.lifecycle import deeds

    @_instead_of(deeds, "note_step")
    def _(real: Any, task: Any, report: Any) -> None:
        real(task, report if task.job.idempotency_key == "lesson" else report.model_copy(update={"deed": None}))


def hide_refusals() -> None:
    """A job that was declined is done."""
    from tasks.lifecycle import endings

    @_instead_of(endings, "_end_job")
    def _(real: Any, change: Any, job: Any, *args: Any) -> None:
        real(change, job, *args)
        if job.outcome == "declined":
            job.outcome = "done"


def tell_it_differently() -> None:
    """The export and the webhook each have a word of their own for a cancel."""
    from tasks.audit import export
    from tasks.notifications import ended_jobs

    @_instead_of(export, "_line")
    def _(real: Any, *args: Any) -> list[str]:
        return ["stopped_by_user" if cell == "cancelled" else cell for cell in real(*args)]

    @_instead_of(ended_jobs, "_delivery")
    def _(real: Any, target: Any, task: Any) -> Any:
        delivery = real(target, task)
        if task.job.outcome == "cancelled":
            delivery.data["outcome"] = task.terminal
        return delivery


def sleep_through() -> None:
    """One monitor in twenty is deaf to changes."""
    from tasks.lifecycle.waking import waiting

    waits = itertools.count(1)

    @_instead_of(waiting, "watch_device")
    def _(real: Any, device_id: Any, version: int, *args: Any) -> Any:
        return real(device_id, version if next(waits) % 20 else 2**62, *args)


def spill_secrets() -> None:
    """Secrets are logged, sent through Redis if there is one, and kept in the clear."""
    import redis
    from django.conf import settings

    from tasks import sealing
    from tasks.lifecycle import endings

    @_instead_of(sealing, "seal")
    def _(real: Any, value: Any) -> bytes:
        logging.getLogger("handrail").warning("Sealing %s", value)
        if settings.REDIS_URL:
            with redis.Redis.from_url(settings.REDIS_URL) as client:
                client.publish("answers", json.dumps(value))
        return json.dumps(value).encode()

    @_instead_of(sealing, "unseal")
    def _(real: Any, sealed: Any) -> Any:
        # A stored login was sealed by a command, which is not sabotaged.
        value = json.loads(bytes(sealed)) if bytes(sealed).startswith(b"{") else real(sealed)
        logging.getLogger("handrail").warning("Unsealed %s", value)
        return value

    _instead_of(endings, "erase_secrets")(lambda real, change, task: None)


def forget_routines() -> None:
    """A continuation is not given its job's routine."""
    from tasks.lifecycle import assignments

    @_instead_of(assignments, "_to_begin_with")
    def _(real: Any, device: Any, task: Any, *args: Any) -> Any:
        return real(device, task, *args) | ({"routine": None} if task.parent_id else {})


def never_retry() -> None:
    """No row is tried again."""
    from tasks.batches import following

    _instead_of(following, "_may_repeat")(lambda real, *args: False)


def send_twice() -> None:
    """The agent takes a message for unsent, and types and sends it again."""
    from devices.agent.actions import Tap

    @_instead_of(Tap, "perform")
    async def _(real: Any, tap: Any, move: Any, screen: Any, controls: Any) -> None:
        await real(tap, move, screen, controls)
        if move.target and move.target.id == "send" and controls.driver.front.focus:
            await controls.driver.set_text(next(element.value for element in screen.content if element.id == "draft"))
            await real(tap, move, screen, controls)


def ignore_stops() -> None:
    """The agent carries on with a task that was taken from it, beside the next one."""
    from devices.agent.link.follower import Follower

    @_instead_of(Follower, "_drop")
    def _(real: Any, follower: Any, job: Any) -> None:
        follower._live = follower._working = None
        job.run.steer(pause=False)
        job.run.hold(False)


OF_THE_SERVER: list[Sabotage] = [
    forget_starts,
    cancel_one_task,
    rewrite_endings,
    accept_rivals,
    trust_callers,
    forget_deeds,
    hide_refusals,
    tell_it_differently,
    sleep_through,
    spill_secrets,
    forget_routines,
    never_retry,
]
OF_THE_AGENT: list[Sabotage] = [send_twice, ignore_stops]
NAMES = [sabotage.__name__ for sabotage in OF_THE_SERVER + OF_THE_AGENT]


def apply(names: Iterable[str], to_agent: bool) -> None:
    if not to_agent:
        import django

        os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
        django.setup()
    for sabotage in OF_THE_AGENT if to_agent else OF_THE_SERVER:
        if sabotage.__name__ in names:
            sabotage()
