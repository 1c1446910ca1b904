"""A night's work, with real processes and nobody there: a schedule, a routine, stored logins, a webhook, a workbook."""

import json

import openpyxl
import pytest
from standardwebhooks import Webhook

from devices.agent.drivers.simulated import bank
from tests.support.endpoints import Endpoint
from tests.support.server import eventually

pytestmark = pytest.mark.slow

ACCOUNTS = ["0007", "1042", "2001", "31337", "4500", "99"]
LOGIN = json.dumps({"username": bank.USERNAME, "password": bank.PASSWORD, "totp": bank.SEED})


def command(server, *words, stdin=""):
    """In the process beside the server, since starting one for each would take most of this test's time."""
    server.evaluate(
        "import io; from unittest.mock import patch; from django.core.management import call_command\n"
        f"with patch('sys.stdin', io.TextIOWrapper(io.BytesIO({stdin.encode()!r}))):\n"
        f"    call_command(*{words!r}, stdout=io.StringIO())"
    )


@pytest.fixture
def new_phone(server, team):
    """A simulated phone that is signed in to nothing, in an agent's process of its own, with a stored login."""

    def new_phone(name):
        device_id, token = team.add_device(name)
        agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=token)
        team.callback(lambda: (agent.terminate(), agent.wait(30)))
        # One for each phone, or the second would wait half a minute for a code that the first has not used.
        command(
            server, "createlogin", name, "--app", "sim.bank", "--pool", team.name, "--device", device_id, stdin=LOGIN
        )
        return device_id

    return new_phone


def test_a_schedule_reads_balances_behind_a_login_and_a_code(server, team, new_phone, tmp_path):
    teacher, *phones = map(new_phone, ["Teacher", "Night 1", "Night 2"])
    eventually(lambda: all(phone["status"] == "online" for phone in team.call("list_devices")["devices"]), 120)
    taught = team.call.outcome(team.call.start(teacher, "Read the balance of account 5555"), follow_handoffs=True)
    prompt = "Read the balance of account {account}"
    command(server, "createroutine", team.name, "--from-task", taught["task_id"], "--prompt", prompt)
    team.call("phone_device_pause", device_id=teacher)  # it is signed in by now

    (tmp_path / "accounts.csv").write_text("\n".join(["account", *ACCOUNTS]))
    options = ["--routine", team.name, "--rows", str(tmp_path / "accounts.csv"), "--result", "balance:number"]
    command(server, "createschedule", "Balances", *options, "--cron", "0 3 1 1 *", "--time-zone", "Europe/Berlin")
    with Endpoint() as endpoint:
        secret = server.evaluate(
            "from django.utils.timezone import now; from tests.support.targets import make_target\n"
            f"pool = Pool.objects.get(name={team.name!r})\n"
            f"result = make_target(pool, {endpoint.url!r}, on_row_ended=True).secret\n"
            "Schedule.objects.filter(pool=pool).update(next_run_at=now())"  # night falls
        )
        eventually(lambda: any(request.json["type"] == "batch.ended" for request in endpoint.received), 180)
    messages = [Webhook(secret).verify(request.body, request.headers) for request in endpoint.received]

    assert [message["type"] for message in messages] == ["row.ended"] * len(ACCOUNTS) + ["batch.ended"]
    ended = messages[-1]["data"]
    assert (ended["counts"], ended["usage"]["model_calls"]) == ({"done": len(ACCOUNTS)}, 0)
    assert all(message["data"]["usage"]["replayed_steps"] for message in messages)

    command(server, "exportbatch", ended["batch_id"], "--xlsx", str(tmp_path / "balances.xlsx"))
    _, *lines = openpyxl.load_workbook(tmp_path / "balances.xlsx").active.values
    assert [line[:3] for line in lines] == [(account, bank.balance(account), "done") for account in ACCOUNTS]

    asked = f"Continuation.objects.filter(handoff__task__job__batch_id={ended['batch_id']!r})"
    answers = server.evaluate(f"result = list({asked}.values_list('handoff__device', 'actor_name'))")
    assert {device_id for device_id, _ in answers} == set(phones)
    assert all("stored login" in name for _, name in answers)
    everything = f"{messages} {lines} {server.log.read_text()}"
    assert (bank.PASSWORD in everything, bank.SEED in everything) == (False, False)
