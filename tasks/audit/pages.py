"""The pages from which an operator exports a pool's history."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from devices.models import Pool
from tasks import downloads
from tasks.audit import export
from tasks.console.access import for_operators
from tasks.lifecycle import Actor


@require_safe
@for_operators
def choose_pool(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "audit/export.html", {"pools": Pool.objects.filter(actor.reach("pk"))})


@require_safe
@for_operators
def download(request: HttpRequest, actor: Actor, pool_id: int) -> HttpResponseBase:
    pool = get_object_or_404(Pool, actor.reach("pk"), pk=pool_id)
    return downloads.attachment(f"{pool} history", "csv", downloads.CSV, export.csv_chunks(pool))
