"""Every change to a pool's routines. Each holds the pool's row, so no two can take one name or version number."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from devices import routines as formats
from devices.models import Pool
from tasks import lifecycle
from tasks.lifecycle import Actor, BadInput, screenshots
from tasks.models import Routine, RoutinePicture, RoutineVersion
from tasks.models.routine import MAX_ROUTINE_NAME_CHARS
from tasks.routines.errors import as_refusals, no_such_routine
from tasks.routines.running import tidy_name

Screenshot = tuple[UUID, int]  # a task, and the number of its step


@dataclass
class Draft:
    """A version that is not stored yet."""

    pool_id: int
    recipe: formats.Routine
    output_schema: dict[str, Any] | None
    origin: str
    task_id: UUID | None = None
    screenshots: list[Screenshot | None] = field(default_factory=list)  # for each step
    jpegs: dict[Screenshot, bytes] = field(default_factory=dict)

    def read_pictures(self) -> None:
        """Storage may be slow, so this is apart, and makes no query. The budget may have dropped some."""
        self.jpegs = {each: jpeg for each in set(self.screenshots) if each and (jpeg := screenshots.read(*each))}

    def is_stored_as(self, version: RoutineVersion) -> bool:
        stored = version.recipe, version.output_schema, version.task_id
        return (self.recipe, self.output_schema, self.task_id) == stored


def keep(actor: Actor, name: str, draft: Draft, new_version: bool = False) -> RoutineVersion:
    """As a new routine, or with `new_version` as the next version of one that has the name. Safe to repeat."""
    name = _checked(name)
    lifecycle.check_schema(draft.output_schema)
    with _changing_pool(actor, draft.pool_id):
        routine = _named(draft.pool_id, name)
        if routine and draft.is_stored_as(latest := routine.latest):
            return latest
        if routine and not new_version:
            raise BadInput(f"{_taken(routine)} Choose another name, or ask for a new version of it.")
        return _add_version(actor, routine or Routine.objects.create(pool_id=draft.pool_id, name=name), draft)


def keep_as_next(
    actor: Actor, version: RoutineVersion, draft: Draft, picture_ids: list[int] | None = None
) -> RoutineVersion:
    """Follow the latest version with one that was made from it. Safe to repeat."""
    with _changing(actor, version.routine) as routine:
        if routine.retired_at is not None:
            raise lifecycle.routine_is_retired(routine.name)
        latest = routine.latest
        if draft.is_stored_as(latest):
            return latest
        if latest != version:
            raise BadInput(f"{latest.author} has made version {latest.number} meanwhile. Look at that one first.")
        return _add_version(actor, routine, draft, picture_ids)


def mark_step(actor: Actor, version: RoutineVersion, number: int, for_model: bool) -> RoutineVersion:
    """Leave a step to the model, or have it replayed again."""
    with as_refusals():
        recipe = version.recipe.marked(number, for_model)
    origin = f"Step {number} {'left to the model' if for_model else 'replayed again'}"
    draft = Draft(version.routine.pool_id, recipe, version.output_schema, origin, version.task_id)
    return keep_as_next(actor, version, draft, version.picture_ids)


def rename(actor: Actor, routine: Routine, name: str, was: str | None = None) -> None:
    """`was` is the name that the person saw."""
    name = _checked(name)
    with _changing(actor, routine):
        if was is not None and routine.name not in (was, name):
            raise BadInput(f"Someone has renamed it to {routine.name!r} meanwhile. Reload the page.")
        if routine.retired_at is None and (other := _named(routine.pool_id, name)) and other != routine:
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
        if (other := _named(routine.pool_id, routine.name)) and other != routine:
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
def _changing(actor: Actor, routine: Routine) -> Iterator[Routine]:
    with _changing_pool(actor, routine.pool_id):
        routine.refresh_from_db()
        yield routine


def _add_version(actor: Actor, routine: Routine, draft: Draft, picture_ids: list[int] | None = None) -> RoutineVersion:
    stored = {each: RoutinePicture.objects.create(routine=routine, jpeg=jpeg).pk for each, jpeg in draft.jpegs.items()}
    return routine.versions.create(
        number=routine.versions.count() + 1,
        author=actor.name,
        origin=draft.origin,
        task_id=draft.task_id,
        definition=draft.recipe.model_dump(mode="json", exclude_defaults=True),
        output_schema=draft.output_schema,
        picture_ids=picture_ids or [each and stored.get(each) for each in draft.screenshots],
    )


def _checked(name: str) -> str:
    name = tidy_name(name)
    if not 0 < len(name) <= MAX_ROUTINE_NAME_CHARS:
        raise BadInput(f"A routine needs a name, of up to {MAX_ROUTINE_NAME_CHARS} characters.")
    return name


def _named(pool_id: int, name: str) -> Routine | None:
    return Routine.objects.filter(pool=pool_id, name__iexact=name, retired_at=None).first()


def _taken(routine: Routine) -> str:
    return f"This pool has a routine named {routine.name!r} already."
