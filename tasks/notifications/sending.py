"""Claiming a target, sending to it, and recording how that went. No error or log line holds a URL."""

import logging
import queue
import threading
import time
from datetime import datetime, timedelta

from cryptography.fernet import InvalidToken
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tasks.notifications import messages, services, webhooks
from tasks.notifications.models import Delivery, Target, Topic

logger = logging.getLogger(__name__)

# These write whole URLs into their log lines.
logging.getLogger("apprise").propagate = False
logging.getLogger("httpx2").setLevel(logging.WARNING)
logging.getLogger("urllib3").setLevel(logging.ERROR)

State = Delivery.State

MAX_ATTEMPTS = 30
FIRST_RETRY = timedelta(seconds=10)
LONGEST_RETRY = timedelta(hours=1)
REST_AFTER_FAILURE = timedelta(seconds=5)

# A job starts no send after its slice, and a send ends by TIMEOUT_S: both fit well within the claim.
SLICE_S = 5
TIMEOUT_S = 15
CLAIM = timedelta(seconds=60)


def send_due(target_id: int) -> None:
    """One worker at a time holds a target, so nothing is sent twice and a slow endpoint ties up one thread."""
    now = timezone.now()
    claimed_until = now + CLAIM
    if not Target.objects.filter(pk=target_id, free_at__lte=now).update(free_at=claimed_until):
        return
    claim = Target.objects.filter(pk=target_id, free_at=claimed_until)
    stop_at, working = time.monotonic() + SLICE_S, True
    while working and time.monotonic() < stop_at and (delivery := _next_due(claim)):
        working = _attempt(delivery)
    claim.update(free_at=timezone.now() + (timedelta() if working else REST_AFTER_FAILURE))


def retry(deliveries: QuerySet[Delivery]) -> int:
    """Try at once, with a fresh run of attempts. Returns how many had failed and are still unsent."""
    unsent = deliveries.filter(state__in=[State.WAITING, State.GAVE_UP]).exclude(error="")
    return unsent.update(state=State.WAITING, attempts=0, next_attempt_at=timezone.now())


def _next_due(claim: QuerySet[Target]) -> Delivery | None:
    if (target := claim.first()) is None:
        return None
    due = target.deliveries.filter(next_attempt_at__lte=timezone.now()).order_by("next_attempt_at")
    return due.select_related("handoff__task", "handoff__device").first()


def _attempt(delivery: Delivery) -> bool:
    """Returns False if the endpoint failed."""
    row = Delivery.objects.filter(pk=delivery.pk)
    handoff = delivery.handoff
    if handoff and not (handoff.is_open and handoff.task.expires_at > timezone.now()):
        row.update(state=State.DROPPED, next_attempt_at=None)
        return True
    error = send(delivery)
    now, attempts = timezone.now(), delivery.attempts + 1
    state, retry_at = State.SENT, None
    if error:
        retry_at = _retry_at(delivery.topic, attempts, now)
        state = State.WAITING if retry_at else State.GAVE_UP
    with transaction.atomic():
        exists = row.update(state=state, attempts=attempts, last_attempt_at=now, next_attempt_at=retry_at, error=error)
        minutes = delivery.target.remind_after_minutes
        if exists and not error and delivery.topic == Topic.HANDOFF_OPENED and minutes:
            messages.queue_reminder(delivery, now + timedelta(minutes=minutes))
    if state == State.GAVE_UP:
        logger.warning("Gave up on delivery %s to target %s: %s", delivery.pk, delivery.target_id, error)
    return not error


def _retry_at(topic: str, attempts: int, now: datetime) -> datetime | None:
    # Someone is watching a test, and wants its verdict.
    if topic == Topic.TEST or attempts >= MAX_ATTEMPTS:
        return None
    return now + min(FIRST_RETRY * (1 << (attempts - 1)), LONGEST_RETRY)


def send(delivery: Delivery) -> str:
    """Make one attempt, within the time limit. Returns what went wrong, or "" if the endpoint took it."""
    # Socket timeouts apply to each read, so only a thread can walk away from an endpoint that trickles.
    outcome: queue.SimpleQueue[str] = queue.SimpleQueue()
    target = delivery.target
    threading.Thread(target=lambda: outcome.put(_send(target, delivery)), name="sender", daemon=True).start()
    try:
        return outcome.get(timeout=TIMEOUT_S)
    except queue.Empty:
        return f"No answer within {TIMEOUT_S} seconds."


def _send(target: Target, delivery: Delivery) -> str:
    try:
        if target.kind == Target.Kind.WEBHOOK:
            return webhooks.post(target.url, target.secret, delivery)
        return services.post(target.url, delivery)
    except InvalidToken:
        return "The target was sealed under a secret key that this server does not have. Add it again."
    except Exception as error:
        return f"Could not send it ({type(error).__name__})."
