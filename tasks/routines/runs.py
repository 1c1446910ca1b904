"""A routine's runs: those that are kept with it, what a program would do on their screens, and where they stop."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple
from uuid import UUID

from devices.routines.comparing import Difference, differences
from devices.routines.errors import RoutineError
from devices.routines.inputs import understood, value_of
from devices.routines.program import Input, Program, input_key
from devices.routines.recordings import Record, Recording, read_record
from tasks import lifecycle
from tasks.lifecycle import Actor, BadInput
from tasks.models import FinalScreen, Job, JobOutcome, KeptRun, Routine, RoutineVersion, Step, Task

RECENT_RUNS = 100  # whose stops are counted
RUNS_A_VERSION = 3  # that are kept when it is replaced
KEPT_RUNS = 6  # of one routine, besides its examples
MAX_KEPT_STEPS = 500  # each may hold 48 KiB

Inputs = Mapping[str, str] | None  # if they are known; otherwise they are read from the job's prompt


def done_job(actor: Actor, task_id: UUID | str) -> Job:
    """The job of this task, if it can be an example."""
    job = lifecycle.read_newest(actor, task_id).job
    if job.rehearsal is not None:
        raise BadInput("A rehearsal cannot teach a routine. Save its source.")
    if job.outcome != JobOutcome.DONE:
        how = f"ended as {job.outcome}" if job.outcome else "has not ended"
        raise BadInput(f"Only a job that is done can teach a routine, and this one {how}.")
    if job.steps > MAX_KEPT_STEPS:
        raise BadInput(f"A job of more than {MAX_KEPT_STEPS} steps cannot teach a routine.")
    return job


def copy_of(job: Job, inputs: Inputs = None) -> KeptRun:
    """A finished job as a run that is not stored yet."""
    last = Task.objects.filter(pk=job.newest_task_id).values_list("data", "final_screen__record").first()
    data, end = last or (None, None)
    return KeptRun(
        job_id=job.pk,
        created_at=job.created_at,
        prompt=job.prompt,
        given=dict(inputs) if inputs else job.inputs,
        inputs=job.inputs or {},
        steps=list(Step.of_job(job.pk).values_list("record", flat=True)),
        end=end,
        data=data,
    )


def recording_of(actor: Actor, task_id: UUID | str, inputs: Inputs = None) -> Recording:
    return copy_of(done_job(actor, task_id), inputs).recording


def recent_runs(version: RoutineVersion) -> list[KeptRun]:
    """Copies of its latest runs that ended well, not stored yet."""
    good = version.jobs.filter(outcome__in=[JobOutcome.DONE, JobOutcome.SKIPPED], steps__lte=MAX_KEPT_STEPS)
    runs = [copy_of(job) for job in good.order_by("-created_at")[:RUNS_A_VERSION]]
    for run in runs:
        run.version = version
        run.lines = [record and record.line for record in map(read_record, run.steps)]
    return [run for run in runs if run.is_recorded]


def keep_runs(routine: Routine, runs: list[KeptRun]) -> None:
    """Store these, and forget the oldest beyond the limit."""
    kept = KeptRun.objects.filter(version__routine=routine, taught=False)
    known = set(kept.values_list("job_id", flat=True))
    KeptRun.objects.bulk_create(run for run in runs if run.job_id not in known)
    kept.filter(pk__in=list(kept.order_by("-created_at").values_list("pk", flat=True)[KEPT_RUNS:])).delete()


def examples(version: RoutineVersion) -> list[KeptRun]:
    """Those of the draft that this version is, or that it was last edited from. The one that it follows is first."""
    so_far = version.routine.versions.filter(number__lte=version.number).order_by("-number")
    ids: list[int] = next(filter(None, so_far.values_list("example_ids", flat=True)), [])
    return sorted(KeptRun.objects.filter(pk__in=ids).select_related("version"), key=lambda run: ids.index(run.pk))


def pictures_by_line(version: RoutineVersion, run: KeptRun | None = None) -> dict[int, list[int]]:
    """The ids of a run's pictures, by default its first example's. Its lines are followed through later edits."""
    run = run or next(iter(examples(version)), None)
    pictures = defaultdict(list)
    if run is not None:
        moved = dict(_moved_lines(run.version.source, version.source))
        for line, picture_id in zip(run.lines, run.picture_ids, strict=False):
            if line in moved and picture_id is not None:
                pictures[moved[line]].append(picture_id)
    return dict(pictures)


def _moved_lines(old: str, new: str) -> Iterator[tuple[int, int]]:
    before, after = ([line.strip() for line in source.split("\n")] for source in (old, new))
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if end - start == new_end - new_start:
            yield from zip(range(start + 1, end + 1), range(new_start + 1, new_end + 1), strict=True)


class Compared(NamedTuple):
    words: str  # which run it is
    job_id: UUID | None
    differences: list[Difference]


def compare(routine: Routine, program: Program) -> list[Compared]:
    """Run a program over the screens of the live version's examples and recent runs, and of the kept runs."""
    live = routine.latest
    kept = KeptRun.objects.filter(version__routine=routine, taught=False).select_related("version")
    runs = [*examples(live), *recent_runs(live), *kept.order_by("-created_at")]
    return [Compared(str(run), run.job_id, _differences(program, run)) for run in runs if run.is_recorded]


def _differences(program: Program, run: KeptRun) -> list[Difference]:
    texts = {input_key(name): text for name, text in run.inputs.items()}
    wanted = {each.name: texts[key] for each in program.inputs if (key := input_key(each.name)) in texts}
    try:
        named = program.named(wanted)
        inputs = {each.name: _plain(each, named[each.name]) for each in program.inputs}
    except RoutineError as error:
        return [Difference(line=None, step=None, words=f"That run's inputs do not fit this program. {error}")]
    return differences(program, replace(run.recording, inputs=inputs))


def _plain(wanted: Input, text: str) -> str:
    """A run's input in its plain form. The run's own version may have taken as text what now has a type."""
    if wanted.type != "bool":  # any text would pass for a plain false
        with suppress(RoutineError):
            value_of(wanted.type, text)
            return text
    return understood(wanted.type, [text], wanted.is_optional)[0]


class Stop(NamedTuple):
    line: int
    runs: int
    # Of the latest run that stopped there:
    why: str
    screen: list[str]
    job_id: UUID
    inputs: dict[str, str]


class Stops(NamedTuple):
    runs: int
    lines: list[Stop]  # the most frequent first


def stops(version: RoutineVersion) -> Stops:
    """Where its recent runs stopped. To `decide` is no stop."""
    begun = version.jobs.exclude(steps=0, outcome__isnull=False, fell_back_at=[])
    jobs = list(
        begun.order_by("-created_at").only("fell_back_at", "inputs", "summary", "routine_version")[:RECENT_RUNS]
    )
    counts = Counter(line for job in jobs for line in job.fell_back_at if line not in version.program.decisions)
    latest = {line: job for job in reversed(jobs) for line in job.fell_back_at}
    return Stops(len(jobs), [_stop(latest[line], line, count) for line, count in counts.most_common()])


def _stop(job: Job, line: int, count: int) -> Stop:
    record = next((each for each in _records_of_stops(job, line) if each.line == line), None)
    why, screen = (record.stopped, record.listing()) if record else ("", [])
    return Stop(line, count, why or job.summary, screen, job.pk, job.inputs or {})


def _records_of_stops(job: Job, line: int) -> Iterator[Record]:
    """The screens at which it asked or gave up, and that on which a model first took over."""
    endings = FinalScreen.objects.filter(task__job=job.pk).order_by("task__created_at")
    taken_over = Step.of_job(job.pk).filter(fell_back_at=line)[:1]
    stored = [*taken_over.values_list("record", flat=True), *endings.values_list("record", flat=True)]
    return (record for record in map(read_record, stored) if record and record.stopped)
