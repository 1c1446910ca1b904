"""Every change to a pool's routines. Each holds the pool's row, so no two can take one name or version number."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Actor, BadInput
from tasks.models import Routine, RoutinePicture, RoutineVersion
from tasks.models.routine import MAX_ROUTINE_NAME_CHARS
from tasks.routines import runs
from tasks.routines.drafts import Draft, draft_from, losses
from tasks.routines.running import named, no_such_routine, tidy_name


def keep(
    actor: Actor,
    name: str,
    draft: Draft,
    new_version: bool = False,
    *,
    after: int | None = None,
    despite_losses: bool = False,
) -> RoutineVersion:
    """Store a new routine, or with `new_version` the next version of one that has the name. Safe to repeat.

    `after` is the number of the version that the author saw. A program that was drafted from a job has had no reader,
    so it may lose all of the live version's commits or results only `despite_losses`.
    """
    name, after = _checked(name), after or draft.follows
    lifecycle.check_schema(draft.output_schema)
    replaced = named(draft.pool_id, name)
    its_runs = runs.recent_runs(replaced.latest) if replaced and new_version else []
    with _changing_pool(actor, draft.pool_id):
        if (routine := named(draft.pool_id, name)) is None:
            if after is not None:
                raise BadInput(f"The routine {name!r} has been renamed or retired meanwhile. Look at its page first.")
            return _add_version(actor, Routine.objects.create(pool_id=draft.pool_id, name=name), draft)
        if draft.is_stored_as(live := routine.latest):
            return live
        if not new_version:
            raise BadInput(f"{_taken(routine)} Choose another name, or ask for a new version of it.")
        _insist_on(live, after)
        if draft.task_id and not despite_losses and (lost := losses(live, draft.program)):
            raise BadInput(
                f"That job's draft was not saved. {' '.join(lost)} If that is meant, read the draft first: on the "
                "job's page under Save as routine, or with routine_save's dry_run, whose source you can then save."
            )
        runs.keep_runs(routine, its_runs if routine == replaced else [])
        return _add_version(actor, routine, draft)


def save(
    actor: Actor, task_id: UUID | str, name: str, prompt: str, *, new_version: bool = False, **teaching: Any
) -> RoutineVersion:
    """Draft a program from a job, and keep it in the job's pool. `teaching` is for `draft_from`."""
    draft = draft_from(actor, task_id, prompt, name=name if new_version else "", **teaching)
    draft.read_pictures()
    return keep(actor, name, draft, new_version)


def go_back(actor: Actor, version: RoutineVersion, after: int | None = None) -> RoutineVersion:
    """Make an earlier version's program the live one again, as a new version. Safe to repeat."""
    routine = version.routine
    its_runs = runs.recent_runs(routine.latest)
    with _changing(actor, routine):
        if routine.retired_at is not None:
            raise lifecycle.routine_is_retired(routine.name)
        if (live := routine.latest).source == version.source:
            return live
        _insist_on(live, after)
        runs.keep_runs(routine, its_runs)
        return routine.versions.create(
            number=live.number + 1,
            author=actor.name,
            origin=f"Went back to version {version.number}",
            source=version.source,
            output_schema=version.output_schema,
            example_ids=version.example_ids,
        )


def rename(actor: Actor, routine: Routine, name: str, was: str | None = None) -> None:
    """`was` is the name that the person saw."""
    name = _checked(name)
    with _changing(actor, routine):
        if was is not None and routine.name not in (was, name):
            raise BadInput(f"Someone has renamed it to {routine.name!r} meanwhile. Reload the page.")
        if routine.retired_at is None and (other := named(routine.pool_id, name)) and other != routine:
            raise BadInput(f"{_taken(other)} Choose another name.")
        routine.name = name
        routine.save(update_fields=["name"])


def retire(actor: Actor, routine: Routine) -> None:
    """Nothing new starts on it, and its name is free. What has begun goes on."""
    with _changing(actor, routine):
        routine.retired_at = routine.retired_at or timezone.now()
        routine.save(update_fields=["retired_at"])


def restore(actor: Actor, routine: Routine) -> None:
    with _changing(actor, routine):
        if (other := named(routine.pool_id, routine.name)) and other != routine:
            raise BadInput(f"{_taken(other)} Rename one of the two first.")
        routine.retired_at = None
        routine.save(update_fields=["retired_at"])


@contextmanager
def _changing_pool(actor: Actor, pool_id: int) -> Iterator[None]:
    with transaction.atomic():
        if not Pool.objects.select_for_update(no_key=True).filter(actor.reach("pk"), pk=pool_id).first():
            raise no_such_routine()
        actor.require_operator(pool_id)
        yield


@contextmanager
def _changing(actor: Actor, routine: Routine) -> Iterator[None]:
    with _changing_pool(actor, routine.pool_id):
        routine.refresh_from_db()
        yield


def _insist_on(live: RoutineVersion, seen: int | None) -> None:
    if seen not in (None, live.number):
        raise BadInput(f"{live.author} has made version {live.number} meanwhile. Look at that one first.")


def _add_version(actor: Actor, routine: Routine, draft: Draft) -> RoutineVersion:
    version = routine.versions.create(
        number=routine.versions.count() + 1,
        author=actor.name,
        origin=draft.origin,
        task_id=draft.task_id,
        source=draft.source,
        output_schema=draft.output_schema,
    )
    stored = {at: RoutinePicture.objects.create(routine=routine, jpeg=jpeg).pk for at, jpeg in draft.jpegs.items()}
    for example in draft.examples:
        if example.job_id == draft.task_id:
            example.picture_ids = [at and stored.get(at) for at in draft.screenshots]
        example.version_id = example.version_id or version.pk
        example.save()  # an earlier one's inputs may have gained a type
    version.example_ids = [example.pk for example in draft.examples]
    version.save(update_fields=["example_ids"])
    return version


def _checked(name: str) -> str:
    name = tidy_name(name)
    if not 0 < len(name) <= MAX_ROUTINE_NAME_CHARS:
        raise BadInput(f"A routine needs a name, of up to {MAX_ROUTINE_NAME_CHARS} characters.")
    return name


def _taken(routine: Routine) -> str:
    return f"This pool has a routine named {routine.name!r} already."
