"""Finding a routine, and making a job of it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from devices.routines.errors import RoutineError
from devices.routines.inputs import BadCell, understood
from devices.routines.program import Program, checked_program
from devices.routines.template import Template
from devices.values import storable_text
from tasks import lifecycle
from tasks.lifecycle import MAX_PROMPT_CHARS, Actor, BadInput, Code, JobSpec, Refusal
from tasks.models import Routine, RoutineVersion


def no_such_routine() -> Refusal:
    return Refusal(Code.ROUTINE_NOT_FOUND, "There is no such routine in your pools. List your routines for its name.")


@contextmanager
def as_refusals() -> Iterator[None]:
    """Turn what is wrong with a program into a refusal."""
    try:
        yield
    except RoutineError as error:
        raise BadInput(str(error)) from None


def within_reach(actor: Actor) -> QuerySet[Routine]:
    return Routine.objects.filter(actor.reach("pool"))


def latest_versions(routines: QuerySet[Routine]) -> QuerySet[RoutineVersion]:
    newest = RoutineVersion.objects.filter(routine=OuterRef("pk")).order_by("-number").values("pk")[:1]
    return RoutineVersion.objects.filter(pk__in=routines.values_list(Subquery(newest))).select_related("routine__pool")


def tidy_name(name: str) -> str:
    return " ".join(storable_text(name).split())


def tidy_source(source: str) -> str:
    """A browser's form and Notepad end their lines in their own way."""
    return source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def named(pool_id: int, name: str) -> Routine | None:
    """The pool's routine that is in use under this name."""
    return Routine.objects.filter(pool=pool_id, name__iexact=tidy_name(name), retired_at=None).first()


def find(actor: Actor, name: str, pool_id: int | None = None) -> RoutineVersion:
    """The latest version of the routine of that name, in the pool where it is to run if that is known."""
    namesakes = list(within_reach(actor).filter(name__iexact=tidy_name(name)).select_related("pool"))
    if not namesakes:
        raise no_such_routine()
    here = [routine for routine in namesakes if pool_id in (None, routine.pool_id)]
    if not here:
        raise lifecycle.routine_is_elsewhere(namesakes[0].name, namesakes[0].pool.name)
    in_use = [routine for routine in here if routine.retired_at is None]
    if not in_use:
        raise lifecycle.routine_is_retired(here[0].name)
    if len(in_use) > 1:
        pools = ", ".join(sorted(repr(routine.pool.name) for routine in in_use))
        raise BadInput(f"The pools {pools} each have a routine of that name. Name the pool.")
    return in_use[0].latest


def job_for(version: RoutineVersion, inputs: Mapping[str, str], **options: Any) -> JobSpec:
    """`inputs` are as people write them, and `options` a `JobSpec`'s. By default the routine's output_schema holds."""
    prompt, plain = _prompt_and_inputs(version.program, inputs)
    options["output_schema"] = options.get("output_schema") or version.output_schema
    return JobSpec(prompt, routine_version_id=version.pk, inputs=plain, **options)


def rehearsal_for(source: str, inputs: Mapping[str, str], **options: Any) -> JobSpec:
    """A job that runs a program which is not saved, as far as its first commit."""
    with as_refusals():
        program = checked_program(tidy_source(source))
    prompt, plain = _prompt_and_inputs(program, inputs)
    return JobSpec(f"Rehearse: {prompt}"[:MAX_PROMPT_CHARS], rehearsal=program.source, inputs=plain, **options)


def _prompt_and_inputs(program: Program, given: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    with as_refusals():
        texts = program.named(given)
    plain = {}
    for each in program.inputs:
        if storable_text(text := texts[each.name]) != text:
            raise BadInput(f"The input {{{each.name}}} holds a character that cannot be typed, such as NUL.")
        try:
            plain[each.name] = understood(each.type, [text], each.is_optional)[0]
        except BadCell as error:
            raise BadInput(f"The input {{{each.name}}}: {error}.") from None
    template = Template(program.prompt)
    if sum(map(len, template.plain)) + sum(len(plain[name]) for name in template.pieces[1::2]) > MAX_PROMPT_CHARS:
        raise BadInput(f"With these inputs the prompt would be longer than {MAX_PROMPT_CHARS:,} characters.")
    return template.fill(plain), plain
