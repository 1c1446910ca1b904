"""`{% load routines %}`"""

from django import template
from django.utils.html import format_html, format_html_join

from devices.routines.program import Program
from devices.routines.template import Template
from tasks.models import Lesson, Task
from tasks.routines.pages.listing import Summary, summary_of

register = template.Library()


@register.filter
def with_inputs(text: str) -> str:
    """A routine's prompt, with each input picked out."""
    pieces = Template(text).pieces
    marked = (
        [format_html('<var class="input">{{{}}}</var>', piece) if place % 2 else piece]
        for place, piece in enumerate(pieces)
    )
    return format_html_join("", "{}", marked)


@register.filter
def in_plain_words(program: Program) -> Summary:
    return summary_of(program)


@register.filter
def lesson_of(task: Task) -> Lesson | None:
    return Lesson.objects.filter(pk=task.job_id).first() if task.job.driven else None
