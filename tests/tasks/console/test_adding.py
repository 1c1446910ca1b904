import re
from uuid import uuid4

import pytest
from django.urls import reverse

from devices.models import Device, Pool
from tasks import lifecycle
from tests.support.cast import log_in_as, make_user


@pytest.fixture
def operator(client, user):
    log_in_as(client, user)
    return client


@pytest.fixture
def address():
    return f"/phones/add/cable/{uuid4()}/"


def token_on(response):
    return next(iter(re.findall(r"hrd_[\w-]+", response.text)), None)


def add(client, address, name="Pixel", pool="shop"):
    return client.post(address, {"name": name, "pool": pool}, follow=True)


def test_however_often_the_form_is_sent_there_is_one_phone_and_one_token(operator, address):
    shown = {
        token_on(reply) for reply in (add(operator, address), add(operator, address, "2nd"), operator.get(address))
    }
    device = Device.objects.get()
    assert device.name == "Pixel"
    assert [Device.id_for_token(token) for token in shown] == [device.pk]


def test_the_token_is_shown_only_to_that_login_for_an_hour_and_never_once_rotated(operator, address, user, clock):
    assert token_on(add(operator, address))
    log_in_as(elsewhere := type(operator)(), user)
    assert "no longer shown" in elsewhere.get(address).text
    clock(3601)
    assert "no longer shown" in operator.get(address).text
    clock(-3601)
    lifecycle.rotate_token(lifecycle.SYSTEM, Device.objects.get().pk)
    assert "no longer shown" in operator.get(address).text


def test_only_an_operator_of_the_pool_adds_to_it_or_sees_the_page(client, pool, address):
    mine = Pool.objects.create(name="mine")
    log_in_as(client, user := make_user("ana", pool, role="reviewer"))
    assert add(client, address).status_code == client.get("/phones/add/").status_code == 403
    user.pools.add(mine, through_defaults={"role": "operator"})
    for name in ("shop", "default", "unknown"):
        assert "You operate no such pool." in add(client, address, pool=name).text
    assert not Device.objects.exists()

    add(client, address, pool="mine")
    log_in_as(client, make_user("ben", pool))
    assert client.get(address).status_code == 404


@pytest.mark.parametrize("callers_approve", ["everything", "no-money"])
def test_a_demo_pool_is_never_the_default(client, db, address, callers_approve):
    demo = Pool.objects.create(name="demo", callers_approve=callers_approve)
    Device.objects.create(name="Simulated phone", pool=demo, kind="simulated")
    log_in_as(client, make_user("ana", demo))
    assert client.get(address).context["form"]["pool"].value() == ""
    assert "required" in add(client, address, pool="").text

    log_in_as(client, make_user("admin", demo, is_superuser=True))
    add(client, address, pool=client.get(address).context["form"]["pool"].value())
    pool = Device.objects.get(name="Pixel").pool
    assert (pool.name, pool.callers_approve) == ("default", "no-money")


@pytest.mark.parametrize(
    ("base_url", "portal_url", "warning"),
    [
        ("https://phones.example.com", "wss://phones.example.com/v1/portal", []),
        ("http://192.168.1.20:8000", "ws://192.168.1.20:8000/v1/portal", ["This address is not"]),
        ("http://127.0.0.1:8000", "ws://127.0.0.1:8000/v1/portal", ["A phone cannot reach"]),
    ],
)
def test_the_apps_address_comes_with_what_is_wrong_with_it(operator, settings, base_url, portal_url, warning):
    settings.BASE_URL = base_url
    address = f"/phones/add/app/{uuid4()}/"
    for page in (operator.get(address).text, add(operator, address).text):
        assert re.findall(r'class="notice warn">(\w+ \w+ \w+ \w+)', page) == warning
    assert f">{portal_url}<" in page
    assert f"phone setup --server {base_url} --apk portal.apk<" in page


@pytest.mark.parametrize(("kind", "is_told"), [("portal", True), ("adb", False)])
def test_an_offline_phone_with_the_app_says_what_to_tap(operator, pool, kind, is_told):
    device = Device.objects.create(name="Till", pool=pool, kind=kind)
    for address in (reverse("console:overview"), reverse("console:edit_phone", args=[device.pk])):
        assert ("tap Reconnect" in operator.get(address).text) == is_told


def test_a_hosted_services_address_stays_one_word_of_the_command(operator):
    add(operator, address := f"/phones/add/hosted/{uuid4()}/")
    command = operator.get(address, {"upstream": "https://example.com/mcp?a=$(b)&c"}).context["to"].relay
    assert "relay --upstream 'https://example.com/mcp?a=$(b)&c' --server " in command
    assert not token_on(operator.get(address, {"upstream": "not an address"}))


def test_a_browser_phones_command_allows_the_sites_that_were_named(operator):
    address = f"/phones/add/browser/{uuid4()}/"
    assert "phone --browser --server " in add(operator, address).text
    command = operator.get(address, {"sites": "http://localhost:3000/app, wiki.lan"}).context["to"].browser
    assert "phone --browser --allow-site localhost:3000 --allow-site wiki.lan --server " in command
    refused = operator.get(address, {"sites": "$(reboot)"})
    assert "such as localhost:3000" in refused.context["sites_form"].errors["sites"][0]
    assert "reboot" not in refused.context["to"].browser
