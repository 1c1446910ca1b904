"""A run laid beside its program: the screens that each line acted on, and where and why it stopped."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Self

from django.urls import reverse
from django.utils.safestring import SafeString
from pydantic import BaseModel, JsonValue, ValidationError

from devices.routines.recordings import Record, read_record
from tasks import links, routines
from tasks.models import FinalScreen, Job, KeptRun, RoutineVersion, Step, Task
from tasks.routines.pages.listing import coloured_lines

MOST_STEPS = 300
PICTURES_A_LINE = 8  # a loop comes by again and again


class ShownLine(NamedTuple):
    number: int
    code: SafeString
    pictures: Sequence[str]
    stops: Sequence[str]


class ShownRun(NamedTuple):
    lines: list[ShownLine]

    @property
    def first_shown(self) -> str:
        """The screen that it stopped on, or else the first."""
        stopped_first = sorted(self.lines, key=lambda line: not line.stops)
        return next((line.pictures[-1 if line.stops else 0] for line in stopped_first if line.pictures), "")


def without_a_run(source: str) -> ShownRun:
    return ShownRun(_lines(source, {}, {}))


def example_of(version: RoutineVersion, example: KeptRun) -> ShownRun:
    pictures = {
        line: [reverse("routines:picture", args=[version.routine_id, pk]) for pk in pks]
        for line, pks in routines.pictures_by_line(version, example).items()
    }
    return ShownRun(_lines(version.source, pictures, {}))


class Rehearsed(BaseModel):
    """What a phone tells at the end of a rehearsal."""

    ended: Literal["commit", "returned", "skipped", "stopped"]
    line: int | None = None
    why: str = ""
    result: JsonValue = None
    trace: list[str] = []
    screen: list[str] = []
    nearest: list[str] = []

    @classmethod
    def of(cls, task: Task) -> Self | None:
        try:
            return cls.model_validate(task.data)
        except ValidationError:
            return None


def run_of(job: Job, source: str, rehearsed: Rehearsed | None = None) -> ShownRun:
    """A job that ran `source`."""
    pictures: dict[int, list[str]] = defaultdict(list)
    stops: dict[int, list[str]] = defaultdict(list)
    picture = ""
    for record, picture in _screens(job):
        if record and record.line:
            pictures[record.line].append(picture)
            stops[record.line].append(record.stopped)
    if rehearsed and rehearsed.line:
        pictures[rehearsed.line].append(picture)
        stops[rehearsed.line].append(rehearsed.why if rehearsed.ended == "stopped" else "")
    return ShownRun(_lines(source, pictures, stops))


def _screens(job: Job) -> Iterator[tuple[Record | None, str]]:
    """Those that its steps acted on and its tasks ended on. A step's screenshot shows what it led to: the next one."""
    steps = list(Step.of_job(job.pk)[:MOST_STEPS])
    endings = dict(FinalScreen.objects.filter(task__job=job).values_list("task", "record"))
    showing = ""
    for task_id in Task.objects.filter(job=job).order_by("created_at").values_list("pk", flat=True):
        for step in (each for each in steps if each.task_id == task_id):
            yield read_record(step.record), showing
            showing = links.screenshot_path(task_id, step.number) if step.has_screenshot else ""
        yield read_record(endings.get(task_id)), showing if len(steps) < MOST_STEPS else ""


def _lines(source: str, pictures: Mapping[int, list[str]], stops: Mapping[int, list[str]]) -> list[ShownLine]:
    return [
        ShownLine(number, code, _each_once(pictures.get(number))[-PICTURES_A_LINE:], _each_once(stops.get(number)))
        for number, code in enumerate(coloured_lines(source), 1)
    ]


def _each_once(texts: list[str] | None) -> list[str]:
    return list(dict.fromkeys(filter(None, texts or ())))
