"""The handoff cycle on Handrail, through /v1/mcp and the phone socket."""

import asyncio
import time
from functools import partial

from bench.speed.clients import PROTOCOL, Caller, Phone
from bench.speed.measures import Pace, measure
from bench.tools import Json

# What the agent sends. A key may approve a message, and the record is of a screen with 25 elements.
DEED = {"kind": "send", "app": "com.example.shop", "what": "Tap “Send” in Shop", "recipient": "Corner Coffee"}
RECORD = {
    "app": "com.example.shop",
    "screen": [{"role": "button", "names": [f"Coffee number {n}"], "bounds": [0, 90 * n, 1080, 90]} for n in range(25)],
}
STEP = {"summary": "Tapped the next button", "action": "tap", "tokens": 1500, "model_calls": 1, "record": RECORD}
QUESTION = {
    "control_type": "needs_confirmation",
    "prompt": "Tap “Send” in Shop? This sends a message.",
    "guarded": DEED,
    "memo": {"steps": [f"{n}. Tapped the next button" for n in range(3)]},
}


async def pace(
    ports: list[int],
    devices: list[Json],
    keys: list[str],
    seconds: float,
    *,
    apart: bool = False,
    screenshot: str | None = None,
    protocol: str = PROTOCOL,
) -> Pace:
    """One lane a device. With two web processes, half of the callers meet their phone's process."""
    callers = [
        await Caller.open(ports[lane % len(ports)], key, protocol) for lane, key in enumerate(keys[: len(devices)])
    ]
    phones = [
        await Phone(device, screenshot).connect(ports[(lane // 2 + apart) % len(ports)])
        for lane, device in enumerate(devices)
    ]
    try:
        return await measure([partial(cycle, *lane) for lane in zip(callers, phones, strict=True)], seconds)
    finally:
        for caller, phone in zip(callers, phones, strict=True):
            caller.close()
            await phone.socket.close()


async def cycle(caller: Caller, phone: Phone) -> float:
    answered_at, resumed_at = await asyncio.gather(_call(caller, phone.id), _work(phone))
    return resumed_at - answered_at


async def _call(caller: Caller, device_id: str) -> float:
    task = await caller("phone_run_task", device_id=device_id, prompt="Order more coffee")
    task = await caller("phone_task_monitor", task_id=task["task_id"])
    assert task["terminal"] == "needs_user_control", task
    answered_at = time.monotonic()
    sent = await caller("phone_task_message", task_id=task["task_id"], text="yes")
    task = await caller("phone_task_monitor", task_id=sent["continuation_task_id"])
    assert task["result"]["outcome"] == "done", task
    return answered_at


async def _work(phone: Phone) -> float:
    await phone.offered()
    await _take_steps(phone, {}, {}, {})
    await phone.report("finished", terminal="needs_user_control", **QUESTION, **phone.picture)
    continuation = await phone.offered()
    resumed_at = time.monotonic()
    assert continuation["continues"]["answer"]["approved"] is True
    await _take_steps(phone, {"deed": DEED}, {})
    await phone.report("finished", terminal="ok", summary="Ordered", record=RECORD)
    return resumed_at


async def _take_steps(phone: Phone, *steps: Json) -> None:
    await phone.report("started", runner="bench")
    for step in steps:
        await phone.report("step", **STEP, **step, **phone.picture)
