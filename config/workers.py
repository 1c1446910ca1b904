"""Celery's workers and beat, as threads of the process that wants them."""

import socket
import threading

from celery.beat import EmbeddedService

from config.celery import JOBS_QUEUE, TICK_QUEUE, make_app

# The tick has threads of its own, so that slow jobs cannot hold up a deadline.
THREADS = {TICK_QUEUE: 1, JOBS_QUEUE: 4}


def start_workers() -> None:
    for queue, threads in THREADS.items():
        worker = make_app().WorkController(
            hostname=f"{queue}@{socket.gethostname()}",
            queues=[queue],
            pool_cls="threads",
            concurrency=threads,
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        threading.Thread(target=worker.start, name=f"worker-{queue}", daemon=True).start()


def start_beat() -> None:
    EmbeddedService(make_app(), thread=True).start()
