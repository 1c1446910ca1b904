"""`handrail up --demo`, `--lan` and `--phone`, from what they print."""

import io
import re
import signal

import pytest
import segno
from django.contrib.auth.models import User

from config.serving import welcome
from tests.support.clients import McpClient
from tests.support.fake_adbd import FakeAdbd, private_adb_server
from tests.support.fake_android import FakeAndroid
from tests.support.model_server import ModelServer, call, refuse
from tests.support.server import Server, eventually


def printed(text):
    return dict(re.findall(r"^  (Console|Login|Password|Key) +(.+)", text, re.MULTILINE))


def start(server, *options):
    server.log.write_text("")
    server.start(*options)
    eventually(lambda: "mcp add" in server.log.read_text())
    return printed(server.log.read_text())


def oldest_question(server):
    return server.evaluate(
        "asked = Handoff.objects.filter(state='open').order_by('opened_at')\n"
        "result = asked.values('task', 'task__job__prompt').first()"
    )


@pytest.mark.slow
def test_the_demo_leads_to_a_paid_coffee_across_a_restart(tmp_path):
    with Server(tmp_path, migrated=False) as server:
        first_run = start(server, "--demo")
        assert (
            "Callers approve everything, payments included, in these pools: demo, demo batch." in server.log.read_text()
        )
        login = eventually(lambda: oldest_question(server))
        assert "latte" in login["task__job__prompt"]
        with McpClient(server.url, first_run["Key"]) as client:
            fields = {"email": "ana@example.com", "password": "any"}
            payment = client("phone_task_message", task_id=login["task"], fields=fields)["continuation_task_id"]
            assert client.outcome(payment)["error"]["control_type"] == "needs_confirmation"
            paying = client("phone_task_message", task_id=payment, approved=True)["continuation_task_id"]
            assert client.outcome(paying)["terminal"] == "ok"
        a_row_is_done = "result = Task.objects.filter(terminal='ok').exclude(job__batch_id=None).exists()"
        eventually(lambda: server.evaluate(a_row_is_done), 90)
        usage = server.evaluate(
            "result = Task.objects.filter(terminal='ok').exclude(job__batch_id=None).first().job.usage"
        )
        assert (usage["model_calls"], usage["replayed_steps"]) == (0, 5)
        kinds = server.evaluate("result = [each.kind for each in RoutineVersion.objects.get().program.commits]")
        assert kinds == ["send"]
        phones = server.evaluate("result = Device.objects.count()")
        server.stop(signal.SIGINT)
        assert server.process.returncode == 0
        assert not re.search("Traceback|WARNING|ERROR", server.log.read_text())

        second_run = start(server, "--demo", "--lan", "--host", "127.0.0.1")
        assert server.evaluate("result = Device.objects.count()") == phones
        assert server.evaluate(f"result = User.objects.get().check_password({second_run['Password']!r})")
        for run in (first_run, second_run):
            with McpClient(server.url, run["Key"]) as client:
                assert client("phone_task_status", task_id=paying)["terminal"] == "ok"
            kept = b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
            assert run["Key"].encode() not in kept
            assert run["Password"].encode() not in kept

        segno.make(f"{server.url}/", micro=False).terminal(code := io.StringIO(), compact=True)
        assert code.getvalue() in server.log.read_text()
        assert "only a network that you trust" in server.log.read_text()


def test_a_password_that_the_user_chose_is_left_alone(phone, monkeypatch):
    monkeypatch.setattr(welcome.connection, "close", lambda: None)
    welcome.greeting(phone.device, lan=False)
    user = User.objects.get(username="admin")
    user.set_password("of-my-own-choosing")
    user.save()

    assert "changepassword" in printed(welcome.greeting(phone.device, lan=False))["Password"]
    assert User.objects.get(username="admin").check_password("of-my-own-choosing")


def test_a_password_that_has_been_used_goes_on_working(phone, client, monkeypatch):
    monkeypatch.setattr(welcome.connection, "close", lambda: None)
    password = printed(welcome.greeting(phone.device, lan=False))["Password"]
    client.post("/login/", {"username": "admin", "password": password})

    assert "as before" in printed(welcome.greeting(phone.device, lan=False))["Password"]
    assert User.objects.get(username="admin").check_password(password)


@pytest.mark.any_size
@pytest.mark.slow
def test_one_command_takes_a_phone_on_a_cable_to_its_first_task(tmp_path):
    with (
        private_adb_server(tmp_path) as adb,
        ModelServer(call("finish", {"success": True, "summary": "It is noon."})) as model,
        Server(tmp_path, **adb) as server,
    ):
        options = ("--phone", "--model", "stand-in", "--model-url", model.url)
        unplugged = server.run("up", "--port", "0", *options, check=False)
        assert unplugged.returncode == 1
        assert "check failed" in unplugged.stderr
        assert "Traceback" not in unplugged.stderr

        adbd = FakeAdbd(FakeAndroid(), int(adb["ANDROID_ADB_SERVER_PORT"]))
        server._cleanup.callback(adbd.close)
        adbd.plug_in()
        with McpClient(server.url, start(server, *options)["Key"]) as client:
            eventually(lambda: server.evaluate("result = Device.objects.get().online"))
            task_id = client("phone_run_task", prompt="What time is it?")["task_id"]
            assert client.outcome(task_id)["result"]["summary"] == "It is noon."
        server.stop()
        assert server.process.returncode == 0


@pytest.mark.any_size
@pytest.mark.slow
def test_a_model_that_is_refused_stops_the_start_in_its_providers_words(tmp_path):
    with ModelServer(refuse(404, "There is no model named stand-in.")) as model, Server(tmp_path) as server:
        done = server.run("up", "--port", "0", "--model", "stand-in", "--model-url", model.url, check=False)
    assert (done.returncode, len(model.requests)) == (1, 1)
    assert done.stderr.endswith("Its provider says (HTTP 404): “There is no model named stand-in.”\n")
