"""One handoff: its page, and answering it."""

from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import Truncator
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from tasks import lifecycle
from tasks.batches.approval import offer
from tasks.console import wording
from tasks.console.access import for_reviewers
from tasks.console.answers import AnswerForm
from tasks.console.queue import QueueFilter
from tasks.console.replies import form_problems, problems
from tasks.console.timeline import Timeline
from tasks.lifecycle import Actor, Code, Refusal, unattended
from tasks.models import CloseReason, Continuation, Event, EventKind, Handoff, Task
from tasks.models.task import LIVE

STEERING_SHOWN = 3


def _way_back(request: HttpRequest) -> str:
    """The page of ours that sent the reviewer here, and wants them back."""
    path = request.GET.get("next", "")
    return path if path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None) else ""


def _read(actor: Actor, task_id: UUID) -> Handoff:
    handoff = lifecycle.read_task(actor, task_id).asked
    if handoff is None:
        raise Http404
    return handoff


@require_safe
@for_reviewers
def handoff(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    handoff, filters = _read(actor, task_id), QueueFilter(request, actor)
    task, way_back = handoff.task, _way_back(request)
    if way_back and not handoff.is_open:
        return redirect(way_back)
    steering = Event.objects.filter(task__job=task.job_id, kind=EventKind.GUIDANCE_SENT, at__lte=handoff.opened_at)
    context = {
        "handoff": handoff,
        "question": wording.question(handoff),
        "task": task,
        "device": task.device,
        "form": AnswerForm(actor, handoff),
        "why_asked": unattended.why_asked(task),
        "offer": offer.case_on_offer(actor, task),
        "steering": reversed(steering.order_by("-pk")[:STEERING_SHOWN]),
        "in_the_way": Task.objects.filter(LIVE, device=task.device_id).select_related("job").first(),
        "way_back": way_back,
        "filters": filters,
        "previous": filters.before(handoff).first(),
        "next": filters.after(handoff).first(),
        "timeline": Timeline(task, whole="whole" in request.GET, up_to_its_question=True),
    }
    return render(request, "console/handoff.html", context)


@require_POST
@for_reviewers
def answer(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    """Answer the question that the address names. That never changes, so an answer cannot land on another."""
    handoff = _read(actor, task_id)
    form = AnswerForm(actor, handoff, request.POST)
    if not form.is_valid():
        return form_problems(request, form)
    try:
        lifecycle.answer_handoff(actor, task_id, form.answer())
    except Refusal as refusal:
        return problems(request, _in_plain_words(refusal, _read(actor, task_id)))
    stored = Continuation.objects.get(pk=task_id)
    if stored.actor_name != actor.name:
        return _go_on(request, actor, handoff, f"{stored.actor_name} had already given the same answer to")
    if stored.login_id:
        messages.success(request, "The login is remembered, and will answer the next time.")
    return _go_on(request, actor, handoff, f"You {wording.verdict(stored)}")


@require_POST
@for_reviewers
def dismiss(request: HttpRequest, actor: Actor, task_id: UUID) -> HttpResponse:
    handoff = _read(actor, task_id)
    try:
        lifecycle.close_handoff(actor, task_id)
    except Refusal as refusal:
        return problems(request, refusal.message)
    closed = _read(actor, task_id)
    if closed.close_reason != CloseReason.DISMISSED:
        return problems(request, _already_closed(closed))
    who = wording.closed_by(closed)
    return _go_on(request, actor, handoff, "You dismissed" if who == actor.name else f"{who} had already dismissed")


def _in_plain_words(refusal: Refusal, handoff: Handoff) -> str:
    if handoff.close_reason:
        return _already_closed(handoff)
    if refusal.code == Code.DEVICE_BUSY:
        return "The phone is working on another job. The question stays open: answer again once that has ended."
    return refusal.message


def _already_closed(handoff: Handoff) -> str:
    return f"The question was already closed, so nothing was changed. {wording.why_closed(handoff)}"


def _go_on(request: HttpRequest, actor: Actor, done: Handoff, what_happened: str) -> HttpResponse:
    """To the next handoff that can be answered, or with none left, to watch this one's job go on."""
    filters, task_url = QueueFilter(request, actor), reverse("console:task", args=[done.pk])
    # Messages travel in a cookie, which is no place for a question that may quote a private screen.
    phone = Truncator(done.task.device.name).chars(40)
    messages.success(request, format_html('{} <a href="{}">the question from {}</a>.', what_happened, task_url, phone))
    if way_back := _way_back(request):
        return HttpResponseClientRedirect(way_back)
    following = filters.next_to_answer(done)
    return HttpResponseClientRedirect(
        reverse("console:handoff", args=[following.pk]) + filters.query if following else task_url
    )
