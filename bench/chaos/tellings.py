"""What a tool, the export and the webhook each tell of every job, and the guarantee that they agree."""

import asyncio
import contextlib
import csv
import io
import json
from collections.abc import Iterator

from bench.chaos.client import Client
from bench.chaos.records import Records, Row, grouped
from bench.loopback import LOOPBACK, Quiet, listening

ADD_TARGETS = """
from tasks import sealing
from tasks.notifications import webhooks
for pool in Pool.objects.all():
    sealed = {{"sealed_url": sealing.seal({url!r}), "sealed_secret": sealing.seal(webhooks.new_secret())}}
    Target.objects.create(pool=pool, name="Endings", kind="webhook", on_job_ended=True, **sealed)
"""
POOLS = "SELECT id AS number FROM devices_pool"
ANNOUNCED = "SELECT id FROM tasks_job WHERE batch_id IS NULL AND outcome IS NOT NULL"


@contextlib.contextmanager
def webhook(heard: list[Row]) -> Iterator[str]:
    """An endpoint that keeps what each `job.ended` says. Yields its address."""

    class Handler(Quiet):
        def do_POST(self) -> None:
            with contextlib.suppress(OSError, ValueError):  # its sender may be killed halfway
                message = json.loads(self.body())
                if message["type"] == "job.ended":
                    heard.append(message["data"])
                self.reply(204, [], b"")

    with listening(Handler) as port:
        yield f"http://{LOOPBACK}:{port}/"


async def until_heard(heard: list[Row], jobs: list[Row], patience_s: float) -> None:
    with contextlib.suppress(TimeoutError):  # the check names those that are missing
        async with asyncio.timeout(patience_s):
            while {job["id"] for job in jobs} - {told["job_id"] for told in heard}:  # noqa: ASYNC110
                await asyncio.sleep(0.3)


async def listed(client: Client) -> list[Row]:
    """Every task, as `phone_task_list` shows it."""
    views: list[Row] = []
    after: Row = {}
    while page := (await client.insist("phone_task_list", limit=100, **after)).result:
        views += page["tasks"]
        if page["next_cursor"] is None:
            break
        after = {"cursor": page["next_cursor"]}
    return views


async def exported(client: Client, pools: list[Row]) -> list[Row]:
    files = [await client.download(f"/export/{pool['number']}/history.csv") for pool in pools]
    return [line for file in files for line in csv.DictReader(io.StringIO(file.decode("utf-8-sig")))]


def tool_export_and_webhook_agree_on_every_job(records: Records) -> Iterator[str]:
    views, heard = grouped(records.listed, "job_id"), grouped(records.heard, "job_id")
    lines = grouped((line | {"job": line["url"].split("/")[-2]} for line in records.history), "job")
    for job, tasks in grouped(records.tasks.values(), "chain_id").items():
        if len(views[job]) != len(tasks) or len(lines[job]) != 1:
            yield f"{job}: {len(views[job])} of {len(tasks)} tasks are listed, and {len(lines[job])} lines exported"
            continue
        [line], outcome = lines[job], tasks[-1]["outcome"]
        for view in views[job]:
            if view["job_outcome"] != outcome:
                yield f"a tool calls the job {job} {view['job_outcome']}, and it is stored as {outcome}"
        if outcome is None:
            continue
        deeds, steps = views[job][0]["deeds"], line["sensitive_steps"].splitlines()
        certain = sum(step.startswith("Carried out") for step in steps)
        if (line["outcome"], certain) != (outcome, sum(deed["certain"] for deed in deeds)):
            yield f"the export calls the job {job} {line['outcome']} with {steps}, and a tool {outcome} with {deeds}"
        if not steps and line["approved_by"]:
            yield f"the export names {line['approved_by']} as approving nothing in the job {job}"
        if not heard[job] and not tasks[-1]["batch_id"]:
            yield f"no webhook told of the job {job}"
        for told in heard[job]:
            if (told["outcome"], ", ".join(told["approved_by"])) != (outcome, line["approved_by"]):
                yield f"the webhook calls the job {job} {told['outcome']}, approved by {told['approved_by']}"
