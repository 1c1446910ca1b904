"""The run's batches, and the people who attend to them: a reviewer, an operator, and a caller who displaces rows."""

import asyncio
import contextlib
import csv
import io
import json
import sqlite3
import subprocess

import psycopg

from bench.chaos import fates, payments, routines
from bench.chaos.client import Client
from bench.chaos.database import Database
from bench.chaos.fated_phones import TO_BE_DISPLACED
from bench.chaos.records import (
    APPROVE_IN_CONSOLE,
    BALANCES,
    CAPPED,
    DECLINE_IN_CONSOLE,
    DUES,
    LOOPS,
    NOTES,
    REPLAYS,
    RESUME_IN_CONSOLE,
    Row,
)
from bench.processes import HANDRAIL, Site
from devices.agent.drivers.simulated import bank

MESSAGE = 'Send "{text}" to {name}'
IN_ADVANCE = "--approve", "send", "--approve-app", fates.APP, "--approve-recipient", "{name}", "--user", "caller"
ON_REAL_AGENTS = "--pool", "batch", "--safe-to-repeat", "--wait-minutes", "0"
LOOK_EVERY_S = 0.3

_QUESTIONS = "SELECT task_id, prompt FROM tasks_handoff WHERE ended_at IS NULL AND prompt IN ('pay', 'refuse')"
_COMMITS_OF_LOOPS = f"""
    SELECT task_id FROM tasks_handoff JOIN tasks_task ON task_id = tasks_task.id JOIN tasks_job ON job_id = tasks_job.id
    WHERE tasks_handoff.ended_at IS NULL AND batch_id IN (SELECT id FROM tasks_batch WHERE name = '{LOOPS}')
"""
_TO_DISPLACE = f"""
    SELECT device_id, task_id FROM tasks_task JOIN tasks_step ON task_id = tasks_task.id
    WHERE deadline IS NOT NULL AND summary = '{TO_BE_DISPLACED}'
"""
_PAUSED = "SELECT id FROM tasks_batch WHERE state = 'paused' AND finished_at IS NULL"


class Batches:
    def __init__(self, site: Site, database: Database, client: Client) -> None:
        self._site, self._database, self._client = site, database, client
        self._ids: dict[str, str] = {}
        self.left_to_people: dict[str, Row] = {}  # by task

    async def send_messages(self, rows: int) -> None:
        await self._send(NOTES, "--prompt", MESSAGE, sheet=_messages("Ben", "Row", rows))

    async def teach_a_message(self, device_id: str) -> None:
        """Before any batch takes the phones. The routine's rows have another text and another recipient."""
        prompt = MESSAGE.format(text="Taught once", name="Ben")
        task = await self._call("phone_run_task", device_id=device_id, prompt=prompt, idempotency_key="lesson")
        await self._call("phone_task_monitor", task_id=task["task_id"])
        await self._call("phone_task_message", task_id=task["task_id"], approved=True)
        await self._call("phone_task_monitor", task_id=task["task_id"], follow_handoffs=True)
        await self._call("routine_save", task_id=task["task_id"], name="Message", prompt=MESSAGE)

    async def replay_messages(self, rows: int) -> None:
        await self._send(REPLAYS, "--routine", "Message", sheet=_messages("Ana", "Replay", rows))

    async def send_in_parts(self, rows: int) -> None:
        await self._call("routine_save", name="Parts", source=routines.LOOP, pool="batch")
        waiting = "--wait-minutes", "1", "--note-stops", "--user", "caller"
        job = "--pool", "batch", "--routine", "Parts", "--safe-to-repeat", *waiting
        await self._create(LOOPS, *job, sheet=_messages("Chen", "Loop", rows))

    async def pay_members(self, rows: int) -> None:
        await self._call("routine_save", name="Dues", source=payments.SOURCE, pool=payments.POOL)
        for name, count in ((DUES, rows), (CAPPED, max(rows // 5, 4))):
            options = "--routine", "Dues", "--user", "caller", "--safe-to-repeat", "--note-stops"
            await self._create(name, *options, *payments.terms(name, count), sheet=payments.sheet(name, count))

    async def read_balances(self, rows: int) -> None:
        login = json.dumps({"username": bank.USERNAME, "password": bank.PASSWORD, "totp": bank.SEED})
        await self._command("createlogin", "Bank", "--app", bank.Bank.package, "--pool", "batch", stdin=login)
        sheet = "account\n" + "".join(f"{number}\n" for number in range(rows))
        await self._create(BALANCES, *ON_REAL_AGENTS, "--prompt", "Read the balance of account {account}", sheet=sheet)

    async def meet_fates(self, batch: str, rows: int, seed: int, slow: bool) -> None:
        await self._create(
            *(batch, "--pool", "fated", "--prompt", fates.PROMPT, *IN_ADVANCE, "--approve-message", "{fate}"),
            *("--timeout-s", "60", "--wait-minutes", "1", "--max-retries", str(fates.RETRIES)),
            *(["--safe-to-repeat"] if batch == fates.SAFE else []),
            sheet=fates.sheet(batch, rows, seed, slow),
        )

    async def attend(self) -> None:
        while True:
            with contextlib.suppress(psycopg.Error, sqlite3.Error):  # the database has its faults too
                await self._do_what_waits()
            await asyncio.sleep(LOOK_EVERY_S)

    async def exported(self, *names: str) -> list[Row]:
        def export(name: str) -> list[Row]:
            file = subprocess.check_output([*HANDRAIL, "exportbatch", self._ids[name]], env=self._site.environment)
            return list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))

        files = await asyncio.gather(*(asyncio.to_thread(export, name) for name in names))
        return [line for file in files for line in file]

    async def _do_what_waits(self) -> None:
        for question in await asyncio.to_thread(self._database.query, _QUESTIONS):
            way = APPROVE_IN_CONSOLE if question["prompt"] == "pay" else DECLINE_IN_CONSOLE
            await self._client.attempt(way, task_id=question["task_id"])
        for question in await asyncio.to_thread(self._database.query, _COMMITS_OF_LOOPS):
            await self._client.attempt(APPROVE_IN_CONSOLE, task_id=question["task_id"])
        for question in await asyncio.to_thread(self._database.query, payments.WAITING):
            self.left_to_people.setdefault(question["task_id"], question)
            way = APPROVE_IN_CONSOLE if question["why_asked"].startswith(payments.FIRST) else DECLINE_IN_CONSOLE
            await self._client.attempt(way, task_id=question["task_id"])
        for task in await asyncio.to_thread(self._database.query, _TO_DISPLACE):
            # With one key, or a call that a frozen process takes up late would displace the phone's next row too.
            once = {"device_id": task["device_id"], "idempotency_key": task["task_id"]}
            await self._client.attempt("phone_run_task", prompt="caller succeed", displace=True, **once)
        for batch in await asyncio.to_thread(self._database.query, _PAUSED):
            await self._client.attempt(RESUME_IN_CONSOLE, batch_id=batch["id"])

    async def _send(self, name: str, *job: str, sheet: str) -> None:
        await self._create(name, *ON_REAL_AGENTS, *job, *IN_ADVANCE, sheet=sheet)

    async def _create(self, name: str, *words: str, sheet: str) -> None:
        [made] = await self._command("createbatch", name, *words, "--rows", "-", stdin=sheet)
        self._ids[name] = made["batch_id"]

    async def _command(self, *words: str, stdin: str) -> list[Row]:
        return await asyncio.to_thread(self._site.run, *words, stdin=stdin)

    async def _call(self, tool: str, **arguments: object) -> Row:
        call = await self._client.insist(tool, **arguments)
        assert call.result, call.refusal
        return call.result


def _messages(recipient: str, word: str, rows: int) -> str:
    return "name,text\n" + "".join(f"{recipient},{word} {number}\n" for number in range(rows))
