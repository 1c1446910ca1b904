"""One job, by the id of any of its tasks: its page, and pausing, steering and cancelling it."""

from collections.abc import Callable
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import trigger_client_event

from tasks import lifecycle
from tasks.console import wording
from tasks.console.access import for_reviewers
from tasks.console.queue import answerable, open_handoffs
from tasks.console.replies import form_problems, problems
from tasks.console.timeline import Timeline
from tasks.lifecycle import MAX_TEXT_CHARS, Actor, Refusal
from tasks.models import Batch, CloseReason, Status, StopReason, Task

_TOO_LATE = "The job has ended or asked a question in the meantime, so nothing was changed."


class GuidanceForm(forms.Form):
    text = forms.CharField(
        label="Steer it",
        max_length=MAX_TEXT_CHARS,
        widget=forms.TextInput({"placeholder": "Tell it what to change", "autocomplete": "off"}),
    )


@require_safe
@for_reviewers
def page(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    task = lifecycle.read_newest(actor, task_id)
    others = open_handoffs(actor).filter(device=task.device_id).exclude(pk=task.pk)
    context = {
        "task": task,
        "job": task.job,
        "device": task.device,
        "batch": task.job.batch_id and Batch.objects.filter(actor.reach("pool"), pk=task.job.batch_id).first(),
        "timeline": Timeline(task, whole="whole" in request.GET),
        "can_take_over": task.is_asking or task.status == Status.PAUSED,
        "waiting_for": wording.waiting_for(task),
        "next_move": wording.next_move(task),
        "can_start": actor.operates(task.job.pool_id),
        "other_questions": others.count(),
        "next_question": answerable(others).first(),
        "form": GuidanceForm(),
    }
    return render(request, "console/job.html", context)


@require_POST
@for_reviewers
def control(request: HttpRequest, actor: Actor, task_id: UUID, change: Callable[[Actor, UUID], Task]) -> HttpResponse:
    newest = lifecycle.read_newest(actor, task_id)
    if not newest.live:
        return problems(request, _TOO_LATE)
    change(actor, newest.pk)
    return problems(request)


@require_POST
@for_reviewers
def cancel(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    last = lifecycle.cancel_task(actor, task_id)
    if last.stop_reason == StopReason.CANCELLED or (last.asked and last.asked.close_reason == CloseReason.CANCELLED):
        return problems(request)
    return problems(request, "The job had already ended, so nothing was changed.")


@require_POST
@for_reviewers
def steer(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    newest, form = lifecycle.read_newest(actor, task_id), GuidanceForm(request.POST)
    if not form.is_valid():
        return form_problems(request, form)
    if not newest.live:
        return problems(request, _TOO_LATE)
    try:
        lifecycle.guide_task(actor, newest.pk, form.cleaned_data["text"])
    except Refusal as refusal:
        return problems(request, refusal.message)
    return trigger_client_event(problems(request), "sent")
