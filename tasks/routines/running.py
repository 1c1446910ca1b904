"""Finding a routine, and making a job of it."""

from collections.abc import Mapping
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from devices.protocol import storable_text
from devices.routines.template import Template
from tasks import lifecycle
from tasks.lifecycle import MAX_PROMPT_CHARS, Actor, BadInput, JobSpec
from tasks.models import Routine, RoutineVersion
from tasks.routines.errors import as_refusals, no_such_routine


def within_reach(actor: Actor) -> QuerySet[Routine]:
    return Routine.objects.filter(actor.reach("pool"))


def latest_versions(routines: QuerySet[Routine]) -> QuerySet[RoutineVersion]:
    newest = RoutineVersion.objects.filter(routine=OuterRef("pk")).order_by("-number").values("pk")[:1]
    return RoutineVersion.objects.filter(pk__in=routines.values_list(Subquery(newest))).select_related("routine__pool")


def tidy_name(name: str) -> str:
    return " ".join(storable_text(name).split())


def find(actor: Actor, name: str, pool_id: int | None = None) -> RoutineVersion:
    """The latest version of the routine of that name, in the pool where it is to run if that is known."""
    named = list(within_reach(actor).filter(name__iexact=tidy_name(name)).select_related("pool"))
    if not named:
        raise no_such_routine()
    here = [routine for routine in named if pool_id in (None, routine.pool_id)]
    if not here:
        raise lifecycle.routine_is_elsewhere(named[0].name, named[0].pool.name)
    in_use = [routine for routine in here if routine.retired_at is None]
    if not in_use:
        raise lifecycle.routine_is_retired(here[0].name)
    if len(in_use) > 1:
        pools = ", ".join(sorted(repr(routine.pool.name) for routine in in_use))
        raise BadInput(f"The pools {pools} each have a routine of that name. Name the pool.")
    return in_use[0].latest


def job_for(version: RoutineVersion, inputs: Mapping[str, str], **options: Any) -> JobSpec:
    """`options` are a `JobSpec`'s. Without an `output_schema` among them, the routine's own holds."""
    with as_refusals():
        values = version.recipe.values(inputs)
    for name, value in values.items():
        if storable_text(value) != value:
            raise BadInput(f"The input {{{name}}} holds a character that cannot be typed, such as NUL.")
    template = Template(version.prompt)
    if sum(map(len, template.plain)) + sum(len(values[name]) for name in template.pieces[1::2]) > MAX_PROMPT_CHARS:
        raise BadInput(f"With these inputs the prompt would be longer than {MAX_PROMPT_CHARS:,} characters.")
    options["output_schema"] = options.get("output_schema") or version.output_schema
    return JobSpec(template.fill(values), routine_version_id=version.pk, inputs=values, **options)
