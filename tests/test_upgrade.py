"""What a released version stored opens whole in this one.

The release is installed from git history and does real work. Its database is SQLite in a data folder, or PostgreSQL
when the tests run on that.
"""

import csv
import json
from types import SimpleNamespace
from zipfile import ZipFile

import httpx2
import pytest

from bench import releases
from tests.support.cast import PASSWORD, jpeg
from tests.support.clients import McpClient, SocketPhone
from tests.support.server import HANDRAIL, Server, eventually

pytestmark = pytest.mark.timeout(1200)  # the first run installs the release

COFFEE = "Order a latte from Corner Coffee"
LOGIN = {"email": "ana@example.com", "password": "open-sesame-42"}
AWKWARD = 'Say "héllo" 👋\nthen stop \\ <b>'
FOUND = {"total": 12.4, "items": [AWKWARD, None]}
SHEET = "name,order\nAna,007\nBen,12\n"
PLAN = ("--prompt", 'Send "Order {order} is ready" to {name}', "--rows", "-")
APPROVED = ("--approve", "send", "--approve-app", "sim.messages", "--user", "ana", "--approve-text", "{name}")


RECORD = {"deeds", "approval", "acted", "outcome", "tokens", "fell_back_at"}  # the newest task held these


def rows_in(backup):
    rows = map(json.loads, ZipFile(backup).read("rows.jsonl").splitlines())
    return {(row["model"], row["pk"]): row["fields"] for row in rows}


def losses(before, after):
    """Rows that are gone, and values that differ. A column that a migration replaces is for `check_at_work`."""
    found = [key for key in before if key not in after]
    for key in before.keys() & after.keys():
        erased = {"fingerprint"} if before[key].get("field_names") else set()  # no backup keeps a secret's
        kept = (before[key].keys() & after[key].keys()) - erased
        found += [(key, name, before[key][name]) for name in kept if before[key][name] != after[key][name]]
    return found


def answer_as_reviewer(server, task_id):
    code = f"lifecycle.answer_handoff(lifecycle.Actor.for_user(User.objects.get()), {task_id!r}, answer)"
    return server.evaluate(f"answer = lifecycle.Answer(approved=True); result = {code}.continuation_id")


def order_coffee(call, device_id):
    """Through a login, as far as the question about paying. Returns the two tasks."""
    first = call.start(device_id, COFFEE)
    assert call.outcome(first)["error"]["control_type"] == "need_login_details"
    second = call("phone_task_message", task_id=first, fields=LOGIN)["continuation_task_id"]
    assert call.outcome(second)["error"]["control_type"] == "needs_confirmation"
    return first, second


def is_online(call, device_id):
    return any(d["device_id"] == device_id and d["status"] == "online" for d in call("list_devices")["devices"])


def do_work(server, old):
    server.run("createuser", "ana", "--admin", "--password-stdin", stdin=PASSWORD)
    strict = "reviewer_required=True" if old.release == "af19986" else "callers_approve='nothing'"
    server.run("shell", "--command", f"Pool.objects.create(name='bank', {strict})")
    old.key = json.loads(server.run("createkey", "ana").stdout)["key"]
    old.simulated, old.scripted = map(
        json.loads, server.run("createdevice", "Pixel", "--count", "2").stdout.splitlines()
    )
    server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=old.simulated["token"])
    server.run("createschedule", "Daily", *PLAN, "--cron", "0 9 29 2 *", "--time-zone", "Europe/Berlin", stdin=SHEET)
    with McpClient(server.url, old.key) as call:
        eventually(lambda: is_online(call, old.simulated["device_id"]), 90)
        old.batch = json.loads(server.run("createbatch", "Orders", *PLAN, *APPROVED, stdin=SHEET).stdout)["batch_id"]
        eventually(lambda: [row["state"] for row in exported(server, old)] == ["done", "done"], 90)
        old.export = exported(server, old)
        old.login, old.payment = order_coffee(call, old.simulated["device_id"])

        phone = SocketPhone(server.url, old.scripted["device_id"], old.scripted["token"]).connect()
        phone.start(old_result := call.start(phone.id, AWKWARD))
        phone.report("step", summary=AWKWARD, screenshot=jpeg())
        phone.finish(summary="Found", data=FOUND)
        phone.start(question := call.start(phone.id))
        phone.ask("message_user", "Which beans?", memo=FOUND, screenshot=jpeg(colour="red"))
        phone.hang_up()
        old.result, old.question = old_result, question
        old.half_run = half_run_batch(server, call)
        listed = call("phone_task_list")["tasks"]
        old.views = [call("phone_task_status", task_id=task["task_id"], include_steps=True) for task in listed]
        old.pictures = {path: call.get(path).content for path in picture_paths(old.views)}


def half_run_batch(server, call):
    """In a pool of its own: one row is done, one waits at a question and one is queued."""
    server.run("shell", "--command", "User.objects.get().pools.add(Pool.objects.create(name='half'))")
    device = json.loads(server.run("createdevice", "Galaxy", "--pool", "half").stdout)
    phone = SocketPhone(server.url, device["device_id"], device["token"]).connect()
    made = server.run("createbatch", "Half", *PLAN, "--pool", "half", stdin=f"{SHEET}Cy,3\n")
    phone.start()
    phone.finish(summary="Sent")
    question = phone.start()["task_id"]
    phone.ask("message_user", "Which Ben?")
    phone.hang_up()
    return SimpleNamespace(batch=json.loads(made.stdout)["batch_id"], device=device, question=question)


def finish_the_batch(server, call, half_run):
    phone = SocketPhone(server.url, half_run.device["device_id"], half_run.device["token"]).connect()
    call("phone_task_message", task_id=half_run.question, text="The tall one")
    for _ in range(2):
        phone.start()
        phone.finish(summary="Sent")
    eventually(lambda: [row["state"] for row in exported(server, half_run)] == ["done"] * 3, 90)
    phone.hang_up()


def exported(server, old):
    return list(csv.DictReader(server.run("exportbatch", old.batch).stdout.removeprefix("\ufeff").splitlines()))


def picture_paths(views):
    moments = [moment for view in views for moment in (*view["steps"], view["handoff"]) if moment]
    return [httpx2.URL(moment["screenshot_url"]).path for moment in moments if moment["screenshot_url"]]


@pytest.fixture(scope="module", params=releases.RELEASED)
def old(request, tmp_path_factory):
    """A stopped server of that release, and its backup."""
    old = SimpleNamespace(release=request.param)
    with Server(tmp_path_factory.mktemp("release"), migrated=False) as old.server:
        server, old.backup = old.server, old.server.folder / "old.zip"
        server.env.pop("PYTHONDONTWRITEBYTECODE", None)
        server.program = releases.install(request.param)
        do_work(server.start(), old)
        server.stop()
        server.run("backup", old.backup)
        server.program = HANDRAIL
        yield old


def check_whole(server, old):
    server.run("backup", server.folder / "new.zip")
    before = rows_in(old.backup)
    stored = {"task", "step", "handoff", "continuation", "event", "batch", "row", "attempt", "schedule", "apikey"}
    assert stored <= {model.partition(".")[2] for model, _ in before}
    for fields in (each for each in before.values() if "approve" in each):  # one kind has become a list of kinds
        fields["approve"] = [fields["approve"]] if fields["approve"] else []
    after = rows_in(server.folder / "new.zip")
    assert losses(before, after) == []
    for (model, _), task in before.items():
        if model == "tasks.task" and task["parent"] is None:
            job = after["tasks.job", task["chain_id"]]
            for name in (task.keys() & job.keys()) - RECORD:
                assert job[name] == task[name], name


def check_at_work(server, old):
    with McpClient(server.url, old.key) as call:
        assert len(old.pictures) > 5
        assert {path: call.get(path).content for path in old.pictures} == old.pictures
        for before in old.views:
            now = call("phone_task_status", task_id=before["task_id"], include_steps=True)
            for name in ("prompt", "terminal", "parent_task_id", "continuation_task_id"):
                assert now[name] == before[name]
            assert [step["summary"] for step in now["steps"]] == [step["summary"] for step in before["steps"]]
        assert call("phone_task_status", task_id=old.result)["result"]["data"] == FOUND

        phone = SocketPhone(server.url, old.scripted["device_id"], old.scripted["token"]).connect()
        going_on = call("phone_task_message", task_id=old.question, text="Dark roast")["continuation_task_id"]
        assert phone.start(going_on)["continues"]["memo"] == FOUND
        phone.finish(summary="Ordered")
        assert call.outcome(going_on)["terminal"] == "ok"
        phone.hang_up()
        finish_the_batch(server, call, old.half_run)

        call.get("/login/")
        form = {"username": "ana", "password": PASSWORD, "csrfmiddlewaretoken": call.cookies["csrftoken"]}
        assert call.post("/login/", data=form).status_code == 302
        chains = [f"/tasks/{view['task_id']}/" for view in old.views]
        for page in ("/", "/overview/", f"/handoffs/{old.payment}/", f"/batches/{old.batch}/", "/schedules/", *chains):
            assert call.get(page, follow_redirects=True).status_code == 200, page

    for before, now in zip(old.export, exported(server, old), strict=True):
        assert [now[name] for name in ("name", "order", "state")] == [
            before[name] for name in ("name", "order", "state")
        ]
    pools = server.evaluate("result = dict(Pool.objects.values_list('name', 'callers_approve'))")
    assert pools == {"bank": "nothing", "default": "no-money", "half": "no-money"}
    assert "Daily" in server.run("listschedules").stdout
    # Its screenshots come to count towards the budget.
    eventually(lambda: server.evaluate(f"result = Task.objects.get(pk={old.result!r}).screenshot_bytes"))


@pytest.mark.slow
def test_its_backup_restores(old, tmp_path):
    with Server(tmp_path, migrated=False) as server:
        server.run("restore", old.backup, "--no-pause")
        check_whole(server, old)
        assert server.evaluate(f"result = Continuation.objects.get(pk={old.login!r}).fingerprint") == ""
        check_at_work(server.start(), old)


@pytest.mark.slow
def test_its_database_opens_and_its_question_can_be_answered(old):
    server, device_id = old.server, old.simulated["device_id"]
    server.run("migrate")
    check_whole(server, old)
    assert server.evaluate("result = [c.pk for c in Continuation.objects.filter(has_secrets=True)]") == [old.login]
    check_at_work(server.start(), old)

    server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=old.simulated["token"])
    with McpClient(server.url, old.key) as call:
        eventually(lambda: is_online(call, device_id), 90)
        # The new agent's phone has lost the screen that the yes was about, so it asks anew and pays nothing.
        going_on = call.outcome(answer_as_reviewer(server, old.payment))
        assert (going_on["terminal"], going_on["deeds"]) == ("needs_user_control", [])
        asked = call.start(device_id, 'Send "On my way" to Ben')
        assert call.outcome(asked)["error"]["control_type"] == "needs_confirmation"
        assert call.outcome(answer_as_reviewer(server, asked))["terminal"] == "ok"


def test_a_lost_row_or_a_changed_value_would_be_noticed():
    before = {("task", 1): {"prompt": "Pay", "replaced": True}, ("task", 2): {"prompt": "Send"}}
    assert losses(before, {("task", 1): {"prompt": "", "new": 0}}) == [("task", 2), (("task", 1), "prompt", "Pay")]
