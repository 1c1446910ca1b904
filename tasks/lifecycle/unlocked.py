"""Running a lifecycle function on the event loop, with no lock. Those that run at once share trips to the database."""

import asyncio
from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError

from tasks.lifecycle.change import Change
from tasks.lifecycle.sql import rows, saving
from tasks.lifecycle.sql.sharing import Together, Trips
from tasks.lifecycle.sql.threads import in_thread
from tasks.models import Task

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Unstored = tuple[Change, saving.IfUnchanged]


class NeedsTheLock(Exception):
    pass


class UnlockedRun:
    """One run of a function with no lock."""

    change: Unstored | None = None

    def put_by(self, change: Change) -> None:
        """Keep the function's change, to be stored once it has returned."""
        version, writes = change.device.version, change.writes()
        if self.change or not saving.can_be_conditional(writes):
            raise NeedsTheLock
        self.change = change, saving.IfUnchanged(version, writes)


current: ContextVar[UnlockedRun | None] = ContextVar("unlocked run", default=None)


async def without_lock(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Do as `in_thread` does, at less cost, for quick work that can be run again from the top.

    At each of `sql/queries.py`'s reads, the work is stopped, and run again once the rows have come. Its change is
    stored after it has returned, if the device has had no other since it was read. If it has, or the work raises,
    it is done in a thread after all. So is work that uses the ORM, which Django refuses on the loop.
    """
    call, context, answers = partial(work, *args, **kwargs), copy_context(), rows.Answers()
    context.run(rows.answers.set, answers)
    while True:
        context.run(current.set, this := UnlockedRun())
        try:
            result = context.run(call)
        except rows.Unread as unread:
            answers[unread.statement] = await _reading.run(unread.statement)
        except Exception:  # a refusal or a fault is raised again under the lock, on rows that are certain
            break
        else:
            if this.change is None or await _storing.run(this.change):
                return result
            break
    return await in_thread(call)


async def _store_all(changes: Sequence[Unstored]) -> list[bool]:
    try:
        were_stored = await saving.save_each_if_unchanged([writes for _, writes in changes], writing_trips)
    except (OperationalError, InterfaceError):  # they may have been stored, so none is made again
        raise
    except Exception:  # none was stored. Each is made again alone, and only the one at fault fails
        return [False] * len(changes)
    for (change, _), was_stored in zip(changes, were_stored, strict=True):
        if was_stored:
            change.announce(change.standing() if change.added(Task) else None)  # its offer then needs no read
    await asyncio.sleep(0)  # a phone that has been woken goes before the callers' replies
    return were_stored


reading_trips, writing_trips = Trips(), Trips()  # two, so that no read waits for a commit
_reading = Together(reading_trips.run)
_storing = Together(_store_all)
