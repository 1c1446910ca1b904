"""Celery's workers and beat, as threads of the process that wants them."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from celery import signals
from celery.worker import consumer, state
from django.db import close_old_connections
from kombu.transport import redis

from config.celery import JOBS_QUEUE, NOTIFICATIONS_QUEUE, TICK_QUEUE, app, make_app
from tasks.background import TICK_JOB

logger = logging.getLogger(__name__)

# Each queue has threads of its own, so that a slow job or a dead endpoint cannot hold up a deadline.
THREADS = {TICK_QUEUE: 1, JOBS_QUEUE: 4, NOTIFICATIONS_QUEUE: 4}
RETRY_S = 1
FINISH_S = 5
TICK_EVERY_S = 1
TICK_OVERTAKEN_S = 5

# On losing Redis, kombu would try to put fetched jobs back, and dump them in a temporary file. The tick redoes them.
redis.Channel.do_restore = False

_setting_up = threading.Lock()  # a worker imports much of Celery as it is made


class Consumer(consumer.Consumer):  # type: ignore[misc]
    def ensure_connected(self, conn: Any) -> Any:
        """Retry at a steady pace. Celery's own waits up to 30 s, and deadlines would wait with it."""

        def complain(error: Exception, wait_s: float) -> None:
            logger.warning("The worker cannot reach Redis, and keeps trying: %s", error)

        self.first_connection_attempt = False
        return conn.ensure_connection(complain, interval_start=RETRY_S, interval_step=0, interval_max=RETRY_S)


def start_workers() -> None:
    app.loader.import_default_modules()  # here, so that a job that cannot be imported stops start-up
    import_module("celery.events")  # its modules import each other, which fails if two threads begin at once
    signals.task_postrun.connect(_release_connection)
    for queue in THREADS:
        _keep_running(f"worker-{queue}", partial(_work, queue))


def start_beat() -> None:
    _keep_running("beat", _beat)


def let_jobs_finish() -> None:
    """Wait briefly for running jobs. One that is cut short is safe to repeat, and a later tick does."""
    give_up_at = time.monotonic() + FINISH_S
    while state.active_requests and time.monotonic() < give_up_at:
        time.sleep(0.02)


def _beat() -> None:
    """Queue a tick each second. Celery's own scheduler falls silent for as long as the wall clock steps back."""
    sender = make_app()
    while True:
        try:
            sender.send_task(TICK_JOB, retry=False, expires=TICK_OVERTAKEN_S)
        except Exception as error:
            logger.warning("Beat cannot reach Redis, and keeps trying: %s", error)
        time.sleep(TICK_EVERY_S)


def _work(queue: str) -> None:
    with _setting_up:
        worker = make_app().WorkController(
            hostname=f"{queue}@{socket.gethostname()}",
            queues=[queue],
            pool_cls="threads",
            consumer_cls=Consumer,
            concurrency=THREADS[queue],
            use_eventloop=False,  # a process has one Celery event loop, and several workers
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
    worker.start()


def _release_connection(**details: object) -> None:
    close_old_connections()


def _keep_running(name: str, run: Callable[[], None]) -> None:
    def supervise() -> None:
        while True:
            try:
                run()
                logger.error("The %s thread stopped, and starts again.", name)
            except (Exception, SystemExit):
                logger.exception("The %s thread failed, and starts again.", name)
            time.sleep(RETRY_S)

    threading.Thread(target=supervise, name=name, daemon=True).start()
