"""The browser's sockets on a real server, without the browser."""

import json
import time
from types import SimpleNamespace

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tasks.console import live
from tasks.console.live import REST_S
from tasks.console.sockets import CLOSE_ACCESS_ENDED
from tests.support.cast import jpeg
from tests.support.pages import new_session


@pytest.fixture
def session(server, team):
    return new_session(server, team.name)


@pytest.fixture
def open_socket(server, session):
    def opened(path, origin=server.url, session=session):
        headers = {"Cookie": f"sessionid={session}"}
        return connect(server.url.replace("http", "ws") + path, origin=origin, additional_headers=headers, proxy=None)

    return opened


@pytest.fixture
def asking(team):
    phone = team.phone()
    phone.asked = team.call.start(phone.id)
    phone.start()
    phone.ask()
    return phone


def until_closed(socket):
    heard = []
    while True:
        try:
            heard.append(json.loads(socket.recv(30)))
        except ConnectionClosed as closed:
            return closed.rcvd.code, heard


@pytest.mark.parametrize("wrong", [{"origin": "http://127.0.0.1:1"}, {"origin": None}, {"session": "x" * 32}])
def test_a_socket_needs_our_origin_and_a_login(open_socket, asking, wrong):
    for path in ("/live/pools", f"/live/takeover/{asking.asked}"):
        with pytest.raises(InvalidStatus, match="403"), open_socket(path, **wrong):
            pass


def test_a_socket_tells_nothing_of_another_pool(server, open_socket, asking):
    with server.team() as others:
        session = new_session(server, others.name)
    for kind in ("tasks", "handoffs", "takeover"):
        with open_socket(f"/live/{kind}/{asking.asked}", session=session) as socket:
            if kind == "takeover":
                socket.send("frame")
            code, heard = until_closed(socket)
        assert code == CLOSE_ACCESS_ENDED
        assert not any("changed" in news or "screen" in news or news.get("waiting") for news in heard)


@pytest.mark.parametrize(
    "ending",
    [
        "user.pools.clear()",
        "user.is_active = False; user.save()",
        "from django.contrib.sessions.backends.db import SessionStore; SessionStore().delete(session)",
    ],
)
def test_when_access_ends_not_even_the_screen_on_its_way_is_shown(server, team, session, open_socket, asking, ending):
    with open_socket("/live/pools") as idle, open_socket(f"/live/takeover/{asking.asked}") as takeover:
        takeover.send("frame")
        request = asking.next_request()
        server.evaluate(f"user = User.objects.get(username={team.name!r}); session = {session!r}; {ending}")
        asking.answer(request, result={"image": jpeg(), "width": 36, "height": 80})
        assert until_closed(takeover) == (CLOSE_ACCESS_ENDED, [])
        assert until_closed(idle)[0] == CLOSE_ACCESS_ENDED


def test_a_malformed_input_is_named_but_not_repeated(open_socket, asking):
    with open_socket(f"/live/takeover/{asking.asked}") as socket:
        socket.send(json.dumps({"kind": "tap", "x": 2, "y": "sesame"}))
        problem = json.loads(socket.recv(30))["problem"]
    assert "tap.x" in problem
    assert "sesame" not in problem


def test_a_burst_of_changes_makes_few_hints(team, open_socket):
    phone = team.phone()
    task = team.call.start(phone.id)
    phone.start()
    began = time.monotonic()
    with open_socket(f"/live/tasks/{task}") as socket:
        for _ in range(50):
            phone.report("step", summary="Scrolled")
        phone.ask()
        hints = 0
        while (news := json.loads(socket.recv(30))) != {"waiting": 1}:
            hints += "changed" in news
    assert hints <= 1 + (time.monotonic() - began) / REST_S


async def test_pages_about_whole_pools_take_turns(monkeypatch):
    waits = []

    async def note(seconds):
        waits.append(seconds)

    monkeypatch.setattr(live, "asyncio", SimpleNamespace(sleep=note))
    monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: 100.0))
    monkeypatch.setattr(live, "_next_turn_at", 0.0)
    for _ in range(3):
        await live._wait_for_a_turn()
    assert waits == [0, live.TURN_S, 2 * live.TURN_S]
