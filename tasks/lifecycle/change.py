"""One transaction on one locked device: what it wrote, and whom to wake once it commits."""

import logging
import pickle
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from tasks.lifecycle.actors import Actor
from tasks.lifecycle.sql import saving
from tasks.lifecycle.sql.queries import Standing
from tasks.lifecycle.sql.rows import table_of
from tasks.lifecycle.waking import wakeups
from tasks.lifecycle.waking.wakeups import Hint, Weight
from tasks.models import Continuation, Event, EventKind, Handoff, Job, Session, Task

logger = logging.getLogger("handrail.events")

Row = TypeVar("Row", bound=Model)


class Change:
    """Set fields on `device`, `task` and any row passed to `track`; `write` saves what differs."""

    def __init__(self, actor: Actor, before: Standing) -> None:
        self.actor, self.now, self._before = actor, timezone.now(), before
        self.weight, self.needs_follow_up = Weight.STATE, False
        self._tracked: list[tuple[Model, dict[str, Any]]] = []
        self._new: list[Model] = []
        self._events: list[Event] = []
        self._touched = False
        self.device = self.track(before.device)
        self.task = self.track_task(before.task) if before.task else None  # the live one

    def standing(self) -> Standing:
        """Where the device stands once this is written."""
        opened = sum(row.is_open for row in self._new if isinstance(row, Handoff))
        ended = sum(not (row.is_open or was["ended_at"]) for row, was in self._tracked if isinstance(row, Handoff))
        _, _, open_handoffs, has_notes_or_rules, _ = self._before
        answer = self.added(Continuation)
        return Standing(self.device, self.task, open_handoffs + opened - ended, has_notes_or_rules, answer)

    def track(self, row: Row) -> Row:
        self._tracked.append((row, _values(row)))
        return row

    def track_task(self, task: Task) -> Task:
        """Track a task and its job, of which one change holds one copy."""
        task.device, task.job = self.device, self.tracked(Job, task.job_id) or self.track(task.job)
        return self.track(task)

    def overwrite(self, row: Model, *names: str) -> None:
        """Save these fields of a row that was not read."""
        self._tracked.append((row, dict.fromkeys(names, object())))

    def tracked(self, model: type[Row], pk: object) -> Row | None:
        return next((row for row, _ in self._tracked if isinstance(row, model) and row.pk == pk), None)

    def add(self, row: Row) -> Row:
        self._new.append(row)
        return row

    def added(self, model: type[Row]) -> Row | None:
        return next((row for row in self._new if isinstance(row, model)), None)

    def touch(self) -> None:
        """Wake the device's watchers though no tracked row differs."""
        self._touched = True

    def record(
        self, kind: EventKind, about: Task | Session | None = None, *, by: Actor | None = None, **detail: Any
    ) -> None:
        actor = by or self.actor
        session_id, task_id = about.pk if about else None, None
        if isinstance(about, Task):
            session_id, task_id = about.session_id, about.pk
        self._events.append(
            Event(
                device_id=self.device.pk,
                session_id=session_id,
                task_id=task_id,
                at=self.now,
                kind=kind,
                actor_kind=actor.kind,
                actor_name=actor.name,
                detail=detail,
            )
        )

    def write(self) -> None:
        """Save the change, with the device locked, and announce it after the commit."""
        if writes := self.writes():
            saving.save(writes)
            transaction.on_commit(self.announce, robust=True)

    def writes(self) -> list[saving.Write]:
        """Raise the device's version, and list what is to be saved. The device comes first, as it was tracked first."""
        untouched = not (self._new or self._events or self._touched)
        if untouched and all(before.items() <= vars(row).items() for row, before in self._tracked):
            return []
        self.device.version += 1
        # Updates go first: a displaced task must be over before its successor takes the device.
        writes = [saving.update(row, names) for row, before in self._tracked if (names := _differing(row, before))]
        for row in self._new:
            writes += saving.inserts([row])
        return [*writes, *saving.inserts(self._events)]

    def announce(self, standing: Standing | None = None) -> None:
        """Wake others after the commit. `standing` is given up to the phone's socket, if this process holds that."""
        # A deadline that was settled on the way has ended a task, whatever the change itself was.
        weight = Weight.STATE if self.needs_follow_up else self.weight
        wakeups.announce(Hint(self.device.pk.hex, self.device.pool_id, self.device.version, weight), standing)
        if self.needs_follow_up:
            wakeups.queue_follow_up(self.device.pk)
        for event in self._events:
            logger.info("%s device=%s task=%s by=%s", event.kind, event.device_id, event.task_id, event.actor_kind)


def _differing(row: Model, before: dict[str, Any]) -> list[str]:
    now = vars(row)
    return [name for name, value in before.items() if now[name] is not value and now[name] != value]


def _values(row: Model) -> dict[str, Any]:
    """A copy of the row's fields, deep for JSON so that an edit in place is saved. Pickle is faster than deepcopy."""
    values = vars(row).copy()
    for name in table_of(type(row)).json_names:
        if (value := values.get(name)) is not None:
            values[name] = [] if value == [] else pickle.loads(pickle.dumps(value))
    return values
