"""Which web processes are alive. A lease that lapses starts the grace period of its phones."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db import Error, connection
from django.db.models import Min
from django.utils import timezone

from tasks.lifecycle.sql import threads
from tasks.models import Lease

logger = logging.getLogger(__name__)

RENEW_EVERY_S = 2
TERM = timedelta(seconds=8)

THIS_PROCESS = uuid4()

alone = threading.Event()  # set while this is a web process, and knows of no other


def renew(process_id: UUID) -> None:
    now = timezone.now()
    unbroken = Lease.objects.filter(pk=process_id, expires_at__gt=now)
    # Across a gap, or behind a backlog such as a whole fleet reconnecting, phones could not get through.
    if threads.is_swamped() or not unbroken.update(expires_at=now + TERM):
        Lease.objects.update_or_create(pk=process_id, defaults={"serving_since": now, "expires_at": now + TERM})


def give_up(process_id: UUID) -> None:
    Lease.objects.filter(pk=process_id).update(expires_at=timezone.now())


def serving_since(now: datetime) -> datetime | None:
    """Since when phones have had a process to connect to, or None if they have none."""
    since: datetime | None = Lease.objects.filter(expires_at__gt=now).aggregate(at=Min("serving_since"))["at"]
    return since


@contextmanager
def held() -> Iterator[None]:
    """Keep this process's lease, on a thread of its own so that a backlog of work cannot make it lapse."""
    stopping = threading.Event()

    def keep() -> None:
        while True:
            last = stopping.is_set()
            try:
                if last:
                    give_up(THIS_PROCESS)
                else:
                    renew(THIS_PROCESS)
                others = Lease.objects.filter(expires_at__gt=timezone.now()).exclude(pk=THIS_PROCESS)
                if last or others.exists():
                    alone.clear()
                else:
                    alone.set()
            except Error as error:
                logger.warning("This process could not update its lease: %s", error)
                connection.close()
            if last:
                return connection.close()
            stopping.wait(RENEW_EVERY_S)

    thread = threading.Thread(target=keep, name="lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(RENEW_EVERY_S)
