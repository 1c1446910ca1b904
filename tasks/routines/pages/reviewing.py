"""What a person sees before a new version goes live, however it came about."""

from dataclasses import dataclass
from functools import cached_property

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from devices.routines.program import Program
from tasks import routines, sealing
from tasks.lifecycle import Actor
from tasks.models import RoutineVersion
from tasks.routines.pages.listing import DiffLine, differences
from tasks.routines.runs import Compared


@dataclass
class Review:
    live: RoutineVersion
    program: Program
    began_from: RoutineVersion | None = None  # the version that the person opened

    @property
    def stamp(self) -> str:
        """The button that agrees carries this. It fits neither a text nor a live version that has changed since."""
        return sealing.fingerprint([self.live.pk, self.program.source])

    def is_agreed_in(self, request: HttpRequest) -> bool:
        return request.POST.get("agreed") == self.stamp

    @cached_property
    def diff(self) -> list[list[DiffLine]]:
        return differences(self.live.source, self.program.source)

    @cached_property
    def overtaken(self) -> list[list[DiffLine]]:
        """What others changed after the person's own starting point."""
        return differences(self.began_from.source, self.live.source) if self.began_from else []

    @cached_property
    def losses(self) -> list[str]:
        return routines.losses(self.live, self.program)

    @cached_property
    def compared(self) -> list[Compared]:
        return routines.compare(self.live.routine, self.program)

    @property
    def differing(self) -> int:
        return sum(bool(run.differences) for run in self.compared)

    def reply(self, request: HttpRequest) -> HttpResponse:
        return render(request, "routines/review.html", {"review": self, "is_outdated": "agreed" in request.POST})


def keep_once_agreed(request: HttpRequest, actor: Actor, draft: routines.Draft, review: Review) -> HttpResponse:
    """Show the review or, if the person has agreed to it, make the draft the next version."""
    if not review.is_agreed_in(request):
        return review.reply(request)
    live = review.live
    kept = routines.keep(actor, live.routine.name, draft, new_version=True, after=live.number, despite_losses=True)
    return to_the_routine(request, kept)


def to_the_routine(request: HttpRequest, version: RoutineVersion) -> HttpResponse:
    messages.success(request, saved_words(version))
    return HttpResponseClientRedirect(version.routine.get_absolute_url())


def saved_words(version: RoutineVersion) -> str:
    if version.number == 1:
        return "The routine is saved. Try it on one row before you give it a sheet."
    return f"Version {version.number} is live. Batches that have begun keep their own."
