"""What a load balancer and Prometheus ask: `/healthz`, `/healthz/beat` and `/metrics`."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from typing import Any

from django.conf import settings
from django.db import Error
from django.db.models import Case, Count, Min, QuerySet, Value, When
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import Receive, Scope, Send

from devices import credentials
from devices.models import Device, Pool
from tasks.lifecycle import SYSTEM, Actor, in_thread
from tasks.mcp.callers import key_holder
from tasks.models import ControlType, Handoff, Installation, Lease, Status, Task, Terminal
from tasks.models.handoff import OPEN
from tasks.models.task import LIVE

DATABASE_PATIENCE_S = 3
RECENT = timedelta(hours=1)


async def health(scope: Scope, receive: Receive, send: Send) -> None:
    """Fails when this process cannot serve."""
    found = await _examine()
    await JSONResponse(found, 503 if found["status"] == "down" else 200)(scope, receive, send)


async def beat_health(scope: Scope, receive: Receive, send: Send) -> None:
    """Also fails when deadlines are not being settled."""
    found = await _examine()
    await JSONResponse(found, 200 if found["status"] == "ok" else 503)(scope, receive, send)


async def _examine() -> dict[str, str]:
    try:
        ticked = await asyncio.wait_for(in_thread(Installation.is_ticking), DATABASE_PATIENCE_S)
    except (Error, TimeoutError):
        return {"status": "down", "database": "unreachable", "beat": "unknown"}
    return {"status": "ok" if ticked else "degraded", "database": "ok", "beat": "ok" if ticked else "silent"}


async def metrics(scope: Scope, receive: Receive, send: Send) -> None:
    """The figures come from the database, so every web process gives the same ones."""
    try:
        response = await in_thread(_respond, credentials.bearer(Headers(scope=scope).get("authorization")))
    except Error:
        response = PlainTextResponse("The database is unreachable.\n", 503)
    await response(scope, receive, send)


def _respond(key: str | None) -> Response:
    actor = key and (SYSTEM if constant_time_compare(key, settings.METRICS_KEY) else key_holder(key))
    if not actor:
        advice = "Send `Authorization: Bearer <key>`, with HANDRAIL_METRICS_KEY or a user's key.\n"
        return PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})
    return Response(generate_latest(Figures(actor)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class Figures(Collector):
    """Of the pools that the actor reaches."""

    actor: Actor

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        pools = dict(Pool.objects.filter(self.actor.reach("pk")).values_list("pk", "name"))

        def counts(
            name: str, meaning: str, rows: QuerySet[Any], by: str, values: Iterable[str], pool: str = "device__pool"
        ) -> GaugeMetricFamily:
            found = {(pk, value): count for pk, value, count in rows.values_list(pool, by).annotate(Count("pk"))}
            gauge = GaugeMetricFamily(f"handrail_{name}", meaning, labels=["pool", by])
            for pk, value in product(pools, values):  # zeros too: a series that vanishes sets off no alert
                gauge.add_metric([pools[pk], value], found.get((pk, value), 0))
            return gauge

        state = Case(When(process_id=None, then=Value("offline")), default=Value("online"))
        devices = Device.objects.filter(retired_at=None).annotate(state=state)
        yield counts("devices", "Phones in service.", devices, "state", ["online", "offline"], pool="pool")

        unfinished = [status for status in Status.values if status != Status.COMPLETED]
        yield counts("live_tasks", "Tasks that have not ended.", Task.objects.filter(LIVE), "status", unfinished)

        recent = Task.objects.filter(created_at__gt=now - RECENT)
        yield counts(
            "recent_tasks", "How the tasks of the last hour ended.", recent, "terminal", Terminal.values, "job__pool"
        )

        waiting = Handoff.objects.filter(OPEN, held_for=None)
        yield counts("open_handoffs", "Questions that wait for a person.", waiting, "control_type", ControlType.values)

        oldest = dict(waiting.values_list("device__pool").annotate(Min("opened_at")))
        waits = GaugeMetricFamily("handrail_longest_wait_seconds", "Age of the oldest open handoff.", labels=["pool"])
        for pk, name in pools.items():
            waits.add_metric([name], (now - oldest.get(pk, now)).total_seconds())
        yield waits

        tick = Installation.objects.values_list("last_tick_at", flat=True).first()
        yield GaugeMetricFamily(
            "handrail_last_tick_timestamp_seconds", "When the tick last ran.", tick.timestamp() if tick else 0
        )
        alive = Lease.objects.filter(expires_at__gt=now).count()
        yield GaugeMetricFamily("handrail_web_processes", "Web processes with a live lease.", alive)
