"""The measurements of `scale`. Its phones exist only in the database: they report by calling the lifecycle."""

import io
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from celery import signals
from django.utils import timezone

from config.serving import workers
from devices import protocol
from devices.models import Device, Pool
from tasks.batches import controls, jobs, sheets
from tasks.batches.creating import create_batch
from tasks.lifecycle import SYSTEM, reports
from tasks.lifecycle.locking import changing_device
from tasks.lifecycle.waking.wakeups import FOLLOW_UP_JOB
from tasks.models import Batch, Handoff, RowState
from tasks.models.handoff import OPEN
from tasks.monitor import TICK_JOB, TIDY_JOB

IMPORTS = 3
TURNS = 100
WATCH_S = 15


def growth(rows: int) -> dict[str, Any]:
    """The two sizes take turns, so that a busy machine slows both alike."""
    phones = {size: _phones(1)[0] for size in (rows // 10, rows)}
    seconds: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(IMPORTS):
        _cancel_batches()
        for size, phone in phones.items():
            seconds["import"][size].append(_timed(partial(_import, phone.pool, _file(size))))

    def take_turns(measure: str) -> None:
        for _ in range(TURNS):
            for size, phone in phones.items():
                _report(phone.pk, protocol.Succeeded)
                seconds[measure][size].append(_timed(partial(jobs.follow_up, [str(phone.pk)])))

    jobs.follow_up([str(phone.pk) for phone in phones.values()])
    take_turns("dispatch_at_the_start")
    for batch in Batch.objects.filter(finished_at=None):
        most = batch.rows.filter(state=RowState.QUEUED, number__lt=batch.row_count - 2 * TURNS)
        most.update(state=RowState.DONE, due_at=None, finished_at=timezone.now())
    take_turns("dispatch_near_the_end")
    _cancel_batches()  # or their rows would go on timing out, and be counted among the jobs of `waiting`

    figures = {}
    for measure, by_size in seconds.items():
        small, large = (statistics.median(by_size[size]) for size in phones)
        figures[measure] = {"ms": [round(small * 1000, 1), round(large * 1000, 1)], "ratio": round(large / small, 2)}
    return figures


def waiting(rows: int) -> dict[str, Any]:
    """Real workers and beat, while that many rows each wait for a reviewer and as many again are queued."""
    phones = _phones(rows)
    _import(phones[0].pool, _file(2 * rows))
    for phone in phones:
        jobs.follow_up([str(phone.pk)])
        _report(phone.pk, partial(protocol.Asked, control_type="needs_confirmation", prompt="Go on?"))
        jobs.follow_up([str(phone.pk)])
    assert Handoff.objects.filter(OPEN).count() == rows

    began: dict[str, float] = {}
    ran: list[tuple[str, float]] = []
    signals.task_prerun.connect(lambda task_id, **_: began.update({task_id: time.perf_counter()}), weak=False)
    signals.task_postrun.connect(
        lambda task_id, task, **_: ran.append((task.name, time.perf_counter() - began.pop(task_id))), weak=False
    )
    workers.start_workers()
    workers.start_beat()
    while len(ran) < 10 or any(name == FOLLOW_UP_JOB for name, _ in ran[-10:]):  # those that setting up has queued
        time.sleep(0.5)
    ran.clear()
    time.sleep(WATCH_S)
    ticks = [took for name, took in ran if name == TICK_JOB]
    return {
        "waiting": {
            "rows": rows,
            "ticks": len(ticks),
            "other_jobs": sum(name not in (TICK_JOB, TIDY_JOB) for name, _ in ran),
            "share_of_one_thread_in_ticks": round(sum(ticks) / WATCH_S, 3),
        }
    }


def _cancel_batches() -> None:
    for batch in Batch.objects.all():
        controls.cancel(SYSTEM, batch.pk)


def _phones(count: int) -> list[Device]:
    pool = Pool.objects.create(name=uuid4().hex)
    online = (Device(name="phone", pool=pool, token_hash=uuid4().hex, process_id=uuid4()) for _ in range(count))
    return Device.objects.bulk_create(online)


def _file(rows: int) -> bytes:
    return ("name,phone,order\n" + "".join(f"Zoë {n},+49 170 {n:07},{n:06}\n" for n in range(rows))).encode()


def _import(pool: Pool, data: bytes) -> None:
    plan = Batch(name="Scale", pool=pool, prompt="Tell {name} on {phone} that {order} is ready")
    create_batch(plan, sheets.read_file(io.BytesIO(data), ["name", "phone", "order"]))


def _report(device_id: UUID, ending: Callable[..., protocol.Report]) -> None:
    both: list[Callable[..., protocol.Report]] = [partial(protocol.Started, runner="bench"), ending]
    for seq, report in enumerate(both, 1):
        with changing_device(SYSTEM, device_id) as change:
            assert change.task is not None, "the phone was given no row"
            reports.apply_report(change, report(task_id=str(change.task.pk), seq=seq), None)


def _timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
