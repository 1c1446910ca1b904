from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session as Login
from django.http import HttpResponse
from django.test import Client

from devices.models import ApiKey
from tasks.console import policy
from tasks.console.adding.ways import WAYS
from tasks.console.urls import urlpatterns
from tasks.models import Task
from tests.support.cast import PASSWORD, fresh


def paths(task, key_id=1):
    routes = [f"/{pattern.pattern}" for pattern in urlpatterns if pattern.name not in ("login", "logout")]
    routes = [route.replace("<slug:way>/<uuid:attempt>", f"{next(iter(WAYS))}/{uuid4()}") for route in routes]
    routes = [route.replace("<uuid:login_id>", str(uuid4())) for route in routes]
    routes = [route.replace("<uuid:device_id>", str(task.device_id)) for route in routes]
    return [route.replace("<uuid:task_id>", str(task.pk)).replace("<int:key_id>", str(key_id)) for route in routes]


def get_or_post(client, path):
    reply = client.get(path)
    return client.post(path, {"choice": "approve", "text": "Go"}) if reply.status_code == 405 else reply


def log_in(name, password, address="192.0.2.1", path="/login/"):
    browser = Client(headers={"Host": "localhost"}, REMOTE_ADDR=address)
    return browser.post(path, {"username": name, "password": password})


def test_every_page_needs_a_login(phone, caller):
    anonymous = Client(headers={"Host": "localhost"})
    for path in paths(phone.asking(caller)):
        assert get_or_post(anonymous, path)["Location"] == f"/login/?next={path}"


def test_another_pools_work_looks_as_if_it_did_not_exist(console_of, stranger, user, phone, caller):
    task, (key, _) = phone.asking(caller), ApiKey.issue(user)
    outsider = console_of(User.objects.get(pk=stranger.user_id))
    for path in [*paths(task, key.pk), f"/tasks/?q={task.pk}", f"/tasks/new/?again={task.pk}"]:
        reply = get_or_post(outsider, path)
        names_it = (str(task.pk) in path and "?q=" not in path) or "revoke" in path or str(phone.id) in path
        names_a_login = path.startswith("/logins/") and path.count("/") == 4  # one that is gone leads to the list
        assert reply.status_code == (302 if names_a_login else 404 if names_it else 200), path
        assert "beans" not in reply.text
        assert "Pixel" not in reply.text
    assert "no such pool" in outsider.get("/", {"pool": phone.device.pool_id}).text
    started = outsider.post("/tasks/new/", {"prompt": "Pay", "device": phone.id, "seconds": 9})
    assert "no such phone" in started.text
    assert fresh(task).asked.is_open
    assert Task.objects.count() == 1


def test_expired_logins_are_cleared_away(user, clock):
    for _ in range(2):
        clock(30 * 24 * 3600)
        log_in("reviewer", PASSWORD)
    assert Login.objects.count() == 1


def test_a_login_never_leads_to_another_site(user):
    assert log_in("reviewer", PASSWORD, path="/login/?next=https://example.com/")["Location"] == "/"


def test_the_admin_shares_the_login(console, user):
    assert console.get("/admin/", follow=True).redirect_chain[-1][0].startswith("/login/?next=")
    assert 'href="/admin/"' not in console.get("/").text
    User.objects.update(is_staff=True)
    assert 'href="/admin/"' in console.get("/").text
    assert console.get("/admin/").status_code == 200


def test_pages_allow_nothing_inline_and_are_not_cached(console):
    reply = console.get("/")
    assert reply["Content-Security-Policy"].startswith("default-src 'self';")
    assert "unsafe" not in reply["Content-Security-Policy"]
    assert "no-store" in reply["Cache-Control"]


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://example.com:8443/back?to=x", "https://example.com:8443"),
        ("editor://oauth/callback", "editor://oauth"),
        ("http://[::1]:8765/back", "http:"),
        ("https://example.com;script-src */", "https:"),
    ],
)
def test_a_view_can_let_its_form_end_at_one_other_site(url, source):
    response = HttpResponse()
    policy.allow_form_action(response, url)
    assert response[policy.HEADER].endswith(f"; form-action 'self' {source}")
