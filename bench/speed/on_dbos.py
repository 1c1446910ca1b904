"""The handoff cycle as a DBOS workflow, run by a second process that stands for the phones.

It is tuned in DBOS's favour: results travel as events, which NOTIFY pushes, and its queue polls every 5 ms.
"""

import asyncio
import multiprocessing
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.synchronize import Event
from uuid import uuid4

from dbos import DBOS, DBOSClient

from bench.speed.measures import Pace, measure

APP, QUEUE, WORKFLOW = "bench", "phones", "handoff_cycle"
CONNECTIONS = 20


def _serve_phones(url: str, version: str, launched: Event) -> None:
    act = DBOS.step(name="act")(lambda: time.monotonic())

    def workflow() -> None:
        for _ in range(3):
            act()
        DBOS.set_event("question", "Pay?")
        approved = DBOS.recv("answer", timeout_seconds=120) == "yes"
        resumed_at, _ = act(), act()
        DBOS.set_event("outcome", (approved, resumed_at))

    DBOS.workflow(name=WORKFLOW)(workflow)
    DBOS(
        config={
            "name": APP,
            "application_version": version,
            "system_database_url": url,
            "sys_db_pool_size": CONNECTIONS,
            "notification_coalesce_sec": 0.001,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    DBOS.register_queue(QUEUE, polling_interval_sec=0.005, on_conflict="always_update")
    launched.set()
    time.sleep(3600)


async def pace(url: str, in_flight: int, seconds: float) -> Pace:
    context, version = multiprocessing.get_context("spawn"), uuid4().hex
    launched = context.Event()
    phones = context.Process(target=_serve_phones, args=(url, version, launched), daemon=True)
    phones.start()
    if not launched.wait(120):
        raise RuntimeError("DBOS did not launch.")
    client = DBOSClient(
        system_database_url=url, system_database_pool_size=CONNECTIONS, use_listen_notify=True, application_name=APP
    )

    def cycle() -> float:
        run = uuid4().hex
        client.enqueue({"workflow_name": WORKFLOW, "queue_name": QUEUE, "workflow_id": run, "app_version": version})
        assert client.get_event(run, "question") == "Pay?"
        answered_at = time.monotonic()
        client.send(run, "yes", "answer")
        approved, resumed_at = client.get_event(run, "outcome")
        assert approved
        return float(resumed_at - answered_at)

    try:
        with ThreadPoolExecutor(in_flight) as threads:
            return await measure([lambda: asyncio.wrap_future(threads.submit(cycle))] * in_flight, seconds)
    finally:
        client.destroy()
        phones.kill()
