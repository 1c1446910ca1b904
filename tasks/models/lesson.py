from django.db import models
from django.urls import reverse

from devices.routines.recordings import Marks
from tasks.models.routine import Routine
from tasks.models.task import Task

# What a teacher can say of a step.
POP_UP, SAVES, INPUT = "pop_up", "saves", "input:"  # the last is followed by the input's name


class Lesson(models.Model):
    """What a person said of a job that they teach by hand. The steps are those of its driven task."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="lesson")
    name = models.TextField(help_text="For the routine.")
    routine = models.ForeignKey(Routine, models.SET_NULL, null=True, help_text="Of which it is a further example.")
    # Lists, since PostgreSQL does not keep an object's keys in order.
    examples = models.JSONField(default=list, help_text="Each input's name and its value in this job.")
    results = models.JSONField(default=list, help_text="The name, type and text of each value pointed at.")
    meanings = models.JSONField(default=dict, help_text="What was said of each step, by its place from 0.")
    not_found = models.BooleanField(default=False, help_text="The example's record does not exist.")

    def get_absolute_url(self) -> str:
        return reverse("routines:lesson", args=[self.pk])

    @property
    def again_url(self) -> str:
        """Where to begin it again, with the same example."""
        page = (
            reverse("routines:teach_another", args=[self.routine_id]) if self.routine_id else reverse("routines:teach")
        )
        return f"{page}?again={self.pk}"

    @property
    def marks(self) -> Marks:
        said: dict[int, str] = {int(place): meaning for place, meaning in self.meanings.items()}
        return Marks(
            inputs={place: meaning.removeprefix(INPUT) for place, meaning in said.items() if meaning.startswith(INPUT)},
            pop_ups=frozenset(place for place, meaning in said.items() if meaning == POP_UP),
            commits=frozenset(place for place, meaning in said.items() if meaning == SAVES),
            results={} if self.not_found else {name: kind for name, kind, _ in self.results},
            not_found=self.not_found,
        )
