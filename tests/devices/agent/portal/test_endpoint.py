"""Phones that dial a real server: `handrail up` itself, and `handrail portal` beside it."""

import contextlib
import signal

import httpx2
import pytest

from bench.loopback import free_port
from devices.agent.commands import portal
from devices.agent.drivers.portal.line import MAX_FRAME_BYTES
from tests.support.portal_app import PortalApp
from tests.support.server import Server, eventually

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

OPEN_SETTINGS = {"name": "open_app", "app": "Settings", "effect": "none"}
FINISH = {"name": "finish", "success": True, "summary": "Done"}


@pytest.fixture(scope="module")
def patient_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("portal"), HANDRAIL_OFFLINE_GRACE_S="120") as server:
        yield server.start()


def start_portal(server):
    url = f"http://127.0.0.1:{(port := free_port())}"
    process = server.spawn("portal", "--server", server.url, "--port", str(port))

    def answers():
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/healthz", trust_env=False).is_success

    eventually(answers, 90)
    return process, url


@pytest.fixture(scope="module", params=["up", "portal"])
def address(request, patient_server):
    return patient_server.url if request.param == "up" else start_portal(patient_server)[1]


@pytest.fixture
def team(patient_server):
    with patient_server.team() as team:
        yield team


def is_online(team, app):
    return team.server.evaluate(f"result = Device.objects.get(pk={app.id!r}).online")


def dial(team, address, **options):
    app = PortalApp()
    app.id, app.token = team.add_device()
    team.enter_context(app.dialling(address, app.token, **options))
    eventually(lambda: is_online(team, app))
    return app


def begin(team, app):
    return team.call.outcome(team.call.start(app.id, "Look around", drive=True))


def act(team, task, action):
    return team.call("phone_task_act", task_id=task["task_id"], turn=task["turn"]["number"], action=action)


def test_the_token_is_all_that_a_phone_needs(team, address):
    app = dial(team, address)
    described = team.server.evaluate(f"result = Device.objects.values_list('kind', 'model').get(pk={app.id!r})")
    assert described == ["portal", "Google Pixel 8"]
    task = act(team, begin(team, app), OPEN_SETTINGS)
    assert '"Battery' in task["turn"]["briefing"]
    assert act(team, task, FINISH)["terminal"] == "ok"
    eventually(lambda: not app.keeps_awake)


@pytest.mark.parametrize("token", ["", "hrd_unknown"])
def test_a_wrong_token_stops_the_app_from_dialling(address, token):
    with PortalApp().dialling(address, token) as app:
        eventually(lambda: app.has_given_up)
    assert app.closes[-1].endswith("401 Unauthorized")


def test_a_rotated_token_stops_the_app_too(team, address):
    app = dial(team, address)
    team.server.evaluate(f"lifecycle.rotate_token(lifecycle.SYSTEM, {app.id!r})")
    eventually(lambda: app.has_given_up)
    assert app.closes[-1].startswith("401 Unauthorized: the token was revoked")


def test_a_task_resumes_after_a_change_of_network_and_the_lost_action_is_not_repeated(team, address):
    app = dial(team, address)
    task = begin(team, app)
    app.faults["app"], app.has_network = ["lost"], False
    arguments = {"task_id": task["task_id"], "turn": task["turn"]["number"], "action": OPEN_SETTINGS}
    team.call("phone_task_act", **arguments, timeout_s=0.1)
    eventually(lambda: not is_online(team, app))

    app.has_network = True
    task = team.call.outcome(task["task_id"])
    assert "did not confirm" in task["turn"]["briefing"]
    assert act(team, task, FINISH)["terminal"] == "ok"
    assert app.count("app") == 1


def test_a_phone_that_redials_before_its_old_socket_is_missed_keeps_its_task(team, address):
    old = dial(team, address)
    task = begin(team, old)
    old.has_network = False
    with PortalApp(old.phone).dialling(address, old.token):
        eventually(lambda: old.closes)
        assert act(team, act(team, task, OPEN_SETTINGS), FINISH)["terminal"] == "ok"
    assert (old.count("app"), old.has_given_up) == (0, False)


def test_another_phone_with_the_token_takes_over_but_not_the_task(team, address):
    first = dial(team, address)
    task = begin(team, first)
    with PortalApp(app_id="another").dialling(address, first.token):
        eventually(lambda: first.has_given_up)
        ending = eventually(lambda: team.call("phone_task_status", task_id=task["task_id"])["error"])
    assert "lost track" in ending["message"]


def test_a_phone_that_stays_away_loses_its_task_when_the_grace_period_ends(server):
    with server.team() as team:
        app = dial(team, server.url)
        task = begin(team, app)
        app.faults["app"], app.has_network = ["lost"], False
        assert act(team, task, OPEN_SETTINGS)["terminal"] == "device_offline"
        app.has_network = True
        eventually(lambda: is_online(team, app))
        assert act(team, begin(team, app), FINISH)["terminal"] == "ok"


def test_a_bad_frame_costs_only_its_own_phone_a_redial(team, address):
    bad, good = dial(team, address), dial(team, address)
    task = begin(team, good)
    for count, frame in enumerate(["{", b"\x00", "x" * (MAX_FRAME_BYTES + 1)], 1):
        eventually(lambda: bad.socket)
        bad.send(frame)
        eventually(lambda count=count: len(bad.closes) == count)
    eventually(lambda: bad.socket)
    assert act(team, task, FINISH)["terminal"] == "ok"
    assert good.closes == []


def test_a_screenshot_may_be_larger_than_a_frame_of_the_phone_protocol(team, address):
    app = dial(team, address)
    app.faults["screenshot"] = [{"result": "A" * 4_000_000}]
    assert begin(team, app)["turn"]
    assert (app.faults["screenshot"], app.closes) == ([], [])


def test_the_phones_country_is_told_and_its_language_left_open(team, address):
    assert "und-AT" in begin(team, dial(team, address, headers={"X-Device-Country": "AT"}))["turn"]["briefing"]


def test_a_stranger_who_claims_tls_gets_no_secrets(team, address):
    app = dial(team, address, headers={"X-Forwarded-Proto": "https"})
    app.phone.launch("sim.coffee")
    ask = {"name": "ask", "control_type": "need_login_details", "question": "Log in?"}
    assert act(team, begin(team, app), ask)["error"]["control_type"] == "need_login"
    assert not team.server.evaluate(f"result = Device.objects.get(pk={app.id!r}).takes_logins")


def test_a_phone_that_dials_while_the_server_is_down_is_kept_until_its_token_can_be_checked(tmp_path):
    with Server(tmp_path) as server, server.start().team() as team:
        good, stranger = PortalApp(), PortalApp()
        good.id, good.token = team.add_device()
        server.stop()
        _, address = start_portal(server)
        with good.dialling(address, good.token), stranger.dialling(address, "hrd_unknown"):
            eventually(lambda: good.socket and stranger.socket)
            server.start()
            eventually(lambda: is_online(team, good) and stranger.has_given_up)
        assert (good.closes, stranger.calls) == ([], [])


def test_stopping_gives_the_screen_back_and_leaves_the_app_dialling(team):
    process, address = start_portal(team.server)
    app = dial(team, address)
    begin(team, app)
    assert app.keeps_awake
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == 0
    eventually(lambda: len(app.closes) > 1)
    assert not app.keeps_awake
    eventually(lambda: not is_online(team, app))


def test_the_command_refuses_to_fetch_secrets_in_the_clear(capsys):
    assert portal.main(["--server", "http://handrail.example.com"]) == 1
    assert "https://" in capsys.readouterr().err
