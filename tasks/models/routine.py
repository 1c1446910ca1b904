"""A routine, with its versions and their kept runs."""

from functools import cached_property

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter

from devices.ids import new_id
from devices.models import Pool
from devices.routines.program import Program, read_program
from devices.routines.recordings import Marks, Recording
from tasks.models.fields import JsonText

MAX_ROUTINE_NAME_CHARS = 100

_MARKS = TypeAdapter[Marks | None](Marks | None)


class Routine(models.Model):
    """A program that does one job for any inputs. Its latest version is the live one."""

    id = models.UUIDField(primary_key=True, default=new_id)
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="routines")
    name = models.CharField(max_length=MAX_ROUTINE_NAME_CHARS)
    created_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(Lower("name"), "pool", condition=Q(retired_at=None), name="one_routine_a_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("routines:detail", args=[self.pk])

    @property
    def latest(self) -> "RoutineVersion":
        return self.versions.latest("number")


class RoutineVersion(models.Model):
    """Never changed or deleted, so a job or batch that names one keeps the very program that it began with."""

    routine = models.ForeignKey(Routine, models.CASCADE, related_name="versions", db_index=False)
    number = models.IntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    author = models.TextField()
    origin = models.TextField(help_text="How it came about, in words.")
    task_id = models.UUIDField(null=True, help_text="The job that taught it, which retention may have deleted.")

    source = models.TextField()
    output_schema = JsonText(null=True, help_text="Its program's, unless it was converted from steps that had one.")
    example_ids = models.JSONField(default=list, help_text="The kept runs that it was drafted from, if it was.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["routine", "number"], name="one_version_a_number")]

    def __str__(self) -> str:
        return f"{self.routine}, version {self.number}"

    @cached_property
    def program(self) -> Program:
        return read_program(self.source)

    @property
    def prompt(self) -> str:
        return self.program.prompt

    @property
    def inputs(self) -> list[str]:
        return [each.name for each in self.program.inputs]

    @property
    def is_draft(self) -> bool:
        """Whether it stands as it was drafted, so that a further example would overwrite nobody's work."""
        return bool(self.example_ids)


class KeptRun(models.Model):
    """A copy of a job that taught a version, or that a version ran. Retention does not reach it."""

    version = models.ForeignKey(RoutineVersion, models.CASCADE, related_name="kept_runs")
    taught = models.BooleanField(default=False)
    job_id = models.UUIDField(null=True, help_text="Retention may have deleted it.")
    created_at = models.DateTimeField(default=timezone.now)

    prompt = models.TextField()
    given = JsonText(null=True, help_text="Its inputs as they were written, unless only its prompt tells them.")
    inputs = JsonText(default=dict, help_text="In their plain form.")
    said = JsonText(null=True, help_text="The marks of whoever taught it by hand.")
    steps = JsonText(default=list, help_text="The record of each.")
    end = JsonText(null=True)
    data = JsonText(null=True)
    lines = models.JSONField(default=list, help_text="For each step, the line of its version that does it, or null.")
    picture_ids = models.JSONField(default=list, help_text="For each step, the screen that it acted on, or null.")

    def __str__(self) -> str:
        return f"{'The example' if self.taught else 'A run'} of version {self.version.number}: {self.prompt[:200]}"

    @property
    def marks(self) -> Marks | None:
        return _MARKS.validate_python(self.said)

    @marks.setter
    def marks(self, marks: Marks | None) -> None:
        self.said = _MARKS.dump_python(marks, mode="json")

    @property
    def is_not_found(self) -> bool:
        return bool(self.marks and self.marks.not_found)

    @property
    def is_recorded(self) -> bool:
        """The example of a version that was converted from steps has only pictures."""
        return self.end is not None

    @property
    def recording(self) -> Recording:
        return Recording(self.prompt, self.steps, self.end, self.data, self.given, self.marks)


class RoutinePicture(models.Model):
    """A copy of a step's screenshot. As a row, it is out of retention's reach."""

    routine = models.ForeignKey(Routine, models.CASCADE, related_name="pictures")
    jpeg = models.BinaryField()
