"""Erasing the last traces of an answer's secrets: its fingerprint, and old copies of rows in the database's log."""

import math
import time
from datetime import timedelta
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Q, QuerySet
from django.utils import timezone

from tasks.lifecycle.chores import some
from tasks.models import Continuation

# How long after its job a repeat of the answer is recognised. The rest of the ten minutes is for the sweep.
REMEMBER_FOR = timedelta(minutes=9, seconds=45)
# The log also holds what was erased elsewhere, such as the text that a reviewer typed on a phone.
PURGE_EVERY_S = 60

_purge_due = -math.inf


def forget_secrets() -> None:
    global _purge_due
    if answers := some(_spent_answers()):
        Continuation.objects.filter(pk__in=answers).update(**Continuation.FORGOTTEN)
        _purge_due = -math.inf
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if time.monotonic() >= _purge_due and connection.purge_log():
        _purge_due = time.monotonic() + PURGE_EVERY_S


def _spent_answers() -> QuerySet[Continuation]:
    lately = timezone.now() - REMEMBER_FOR
    job_over = Q(handoff__task__job__ended_at__lte=lately)
    session_over = Q(handoff__task__session__ended_at__isnull=False)
    return Continuation.objects.filter(session_over | job_over, has_secrets=True)
