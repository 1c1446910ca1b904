"""A caller that keeps one phone busy, and meddles: it cancels, displaces, pauses, steers and races its own answers."""

import asyncio
import random
from collections.abc import Callable

from bench.chaos.client import Client
from bench.chaos.leaks import SECRET_MARK
from bench.chaos.records import APPROVE_IN_CONSOLE, Call, Row
from devices.agent.planners.scripted import BATTERY_PROMPT, COFFEE_PROMPT, CONTACT_PROMPT

MONITOR_S = 10  # well over the limit, so that a monitor which sleeps is not rescued by its own timeout
MEDDLE_WITHIN_S = 0.5
LONGEST_CHAIN = 6


class Caller:
    def __init__(self, client: Client, device_id: str, chance: random.Random, task_ids: set[str]) -> None:
        """`task_ids` gathers the tasks of all callers."""
        self._client, self._device_id, self._chance, self._task_ids = client, device_id, chance, task_ids
        self._first_id = ""  # of the present job

    async def work(self, enough: Callable[[], bool]) -> None:
        while not enough():
            task_id: str | None = await self._start()
            for _ in range(LONGEST_CHAIN):
                task_id = task_id and await self._see_through(task_id)
            if task_id:
                await self._cancel(task_id)

    async def _start(self) -> str:
        prompts = [BATTERY_PROMPT, CONTACT_PROMPT, COFFEE_PROMPT, f'Send "Note {self._unique()}" to Ana']
        call = await self._client.insist(
            "phone_run_task",
            device_id=self._device_id,
            prompt=self._chance.choice(prompts),
            queue_wait_timeout_s=20,
            per_call_timeout_s=60,
            idempotency_key=self._unique(),
        )
        assert call.result, call.refusal
        self._first_id = str(call.result["task_id"])
        self._task_ids.add(self._first_id)
        return self._first_id

    async def _see_through(self, task_id: str) -> str | None:
        """Returns the task that follows this one, if any."""
        self._task_ids.add(task_id)
        task, displacer = await asyncio.gather(self._outcome(task_id), self._meddle(task_id))
        if displacer or task is None:
            return displacer
        if task["terminal"] == "device_offline":
            await asyncio.sleep(2)  # or a dead phone would run up the count with tasks that end at once
        return await self._answer(task) if task["terminal"] == "needs_user_control" else None

    async def _outcome(self, task_id: str) -> Row | None:
        while task := (await self._client.insist("phone_task_monitor", task_id=task_id, timeout_s=MONITOR_S)).result:
            if task["status"] == "completed":
                return task
            if task["status"] == "paused":
                await self._client.insist("phone_task_resume", task_id=task_id)
        return None  # the server denies all knowledge of it, which the checks will report

    async def _meddle(self, task_id: str) -> str | None:
        how = self._chance.choices(["cancel", "displace", "pause", "steer", None], [1, 1, 1, 1, 8])[0]
        if how:
            await asyncio.sleep(self._chance.uniform(0, MEDDLE_WITHIN_S))
        match how:
            case "cancel":
                await self._cancel(task_id)
            case "displace":
                return await self._start()
            case "pause":
                await self._client.insist("phone_task_pause", task_id=task_id)
            case "steer":  # the one call that is not safe to repeat; if the task has just asked, it may be an answer
                await self._client.attempt("phone_task_message", task_id=task_id, text=f"Mind step {self._unique()}")
        return None

    async def _cancel(self, task_id: str) -> None:
        await self._client.insist("phone_task_cancel", task_id=self._chance.choice([task_id, self._first_id]))

    async def _answer(self, task: Row) -> str | None:
        if task["error"]["control_type"] == "needs_confirmation" and self._chance.random() < 0.2:
            # The job is cancelled as a reviewer approves. Either may come first.
            return (await asyncio.gather(self._cancel(task["task_id"]), self._have_approved(task["task_id"])))[1]
        first = self._reply_to(task, agreed=self._chance.random() < 0.85)
        rival = self._reply_to(task, agreed=not first.get("approved"))
        answers = self._chance.choices([[first], [first, first], [first, rival]], [2, 1, 1])[0]
        calls = await asyncio.gather(*(self._send(task["task_id"], answer) for answer in answers))
        if self._chance.random() < 0.1:
            await self._send(task["task_id"], first)
        if successor := next((call.continuation_id for call in calls if call.continuation_id), None):
            return successor
        needs_a_person = any(call.refusal and call.refusal["code"] == "reviewer_required" for call in calls)
        return await self._have_approved(task["task_id"]) if needs_a_person else None

    async def _have_approved(self, task_id: str) -> str | None:
        await self._send(task_id, {}, APPROVE_IN_CONSOLE)
        return (await self._client.insist("phone_task_status", task_id=task_id)).continuation_id

    def _reply_to(self, task: Row, agreed: bool) -> Row:
        if task["error"]["control_type"] != "need_login_details":
            return {"approved": agreed}
        fields = {asked["name"]: SECRET_MARK + self._unique() for asked in task["handoff"]["fields"]}
        if self._chance.random() < 0.5:
            return {"fields": fields}
        return {"text": "\n".join(f"{name}: {value}" for name, value in fields.items())}

    async def _send(self, task_id: str, answer: Row, way: str = "phone_task_message") -> Call:
        while True:
            call = await self._client.insist(way, task_id=task_id, **answer)
            if not call.refusal or call.refusal["code"] != "device_offline":
                return call
            await asyncio.sleep(1)

    def _unique(self) -> str:
        return self._chance.randbytes(6).hex()
