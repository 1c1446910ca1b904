"""`{% load routines %}`"""

from django import template
from django.utils.html import format_html, format_html_join

from devices.routines import Routine, RoutineError
from devices.routines.template import Template
from tasks.models import Lesson, Task

register = template.Library()


@register.filter
def with_inputs(text: str) -> str:
    """A routine's prompt or a step's words, with each input picked out."""
    try:
        pieces = Template(text).pieces
    except RoutineError:  # words may quote an id or a result's name, whose braces are not doubled
        return text
    marked = (
        [format_html('<var class="input">{{{}}}</var>', piece) if place % 2 else piece]
        for place, piece in enumerate(pieces)
    )
    return format_html_join("", "{}", marked)


@register.filter
def left_to_decide(recipe: Routine) -> int:
    return sum(step.decided for step in recipe.steps) + bool(recipe.end.untraced)


@register.filter
def lesson_of(task: Task) -> Lesson | None:
    return Lesson.objects.filter(pk=task.job_id).first() if task.job.driven else None
