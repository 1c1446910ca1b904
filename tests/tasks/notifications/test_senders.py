import logging
import re

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.google_chat import NotifyGoogleChat
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram
from standardwebhooks import Webhook

from bench.loopback import free_port
from tasks.notifications import jobs, messages, sending
from tasks.notifications.models import Delivery
from tests.support.cast import fresh, jpeg
from tests.support.endpoints import Endpoint, Mailbox
from tests.support.targets import make_target

HOSTILE = "<!channel> <@U1> @everyone [pay](https://evil.test) www.evil.test <b>now</b> *bold*\r\nBcc: x"
ACTIVE = re.compile(r"<!channel|<@|@everyone|\]\(|https://evil|www\\?\.evil|<b>now|\nBcc")


@pytest.fixture
def announce(pool, phone, caller):
    """Sends a hostile handoff to the URL; returns its link."""

    def announce(url):
        make_target(pool, url)
        phone.device.name = HOSTILE
        phone.device.save(update_fields=["name"])
        task = phone.running(caller, HOSTILE)
        phone.ask(prompt=HOSTILE)
        jobs.tick()
        assert Delivery.objects.get(topic="handoff.opened").error == ""
        return fresh(task).handoff.url

    return announce


@pytest.fixture
def services_on_loopback(endpoint, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", endpoint.url)
    for service in (NotifyDiscord, NotifyGoogleChat, NotifyTelegram):
        monkeypatch.setattr(service, "notify_url", f"{endpoint.url}/")


def strings(value):
    if isinstance(value, dict | list):
        return "\n".join(map(strings, value.values() if isinstance(value, dict) else value))
    return str(value)


@pytest.mark.parametrize(
    ("url", "renders_markdown"),
    [
        ("slack://T1/B2/C3", False),
        ("tgram://123456789:abcdefg/55", False),
        ("ntfy://{address}/topic?mode=private", False),
        ("gotify://{address}/token", False),
        ("ntfy://{address}/topic?mode=private&format=markdown", True),
        (f"discord://1234567890/{'a' * 64}", True),
        (f"discord://1234567890/{'a' * 64}?format=markdown", True),
        ("gchat://space/key/token", True),
        ("mmost://{address}/token", True),
        ("rocket://a/b@{address}", True),
    ],
)
def test_text_stays_text_and_the_link_stays_whole(announce, endpoint, services_on_loopback, url, renders_markdown):
    link = announce(url.format(address=endpoint.address))
    [request] = endpoint.received
    text = strings(request.json)
    assert not ACTIVE.search(text)
    assert link in text
    assert ("*bold*" not in text) if renders_markdown else ("*bold*" in text)


def test_mail_is_plain_text_with_no_smuggled_header(announce):
    with Mailbox() as mailbox:
        link = announce(f"mailto://{mailbox.address}?from=handrail@example.test&to=desk@example.test")
    [letter] = mailbox.received
    assert (letter.get_content_type(), letter["bcc"]) == ("text/plain", None)
    assert link in letter.get_content()


def test_a_webhook_verifies_and_carries_no_more_than_the_question_and_a_link(endpoint, pool, phone, caller):
    target = make_target(pool, endpoint.url)
    task = phone.asking(caller, prompt="Pay <b>9.80</b> €? " + "x" * 1000, memo={"pin": "4711"}, screenshot=jpeg())
    jobs.tick()
    [request] = endpoint.received
    data = Webhook(target.secret).verify(request.body, request.headers)["data"]
    assert data["url"] == task.handoff.url
    assert data["question"].startswith("Pay <b>9.80</b> €?")
    assert len(data["question"]) == 300
    assert set(data) == {
        *("title", "text", "url", "task_id", "control_type", "question", "goal"),
        *("device_id", "device", "pool", "batch_id", "opened_at"),
    }


def outcome(pool, url):
    return sending.send(messages.queue_test(make_target(pool, url)))


@pytest.mark.parametrize("url", ["http://{}/", "json://{}/"])
def test_redirects_are_not_followed(pool, endpoint, url):
    with Endpoint(307, Location=endpoint.url) as moved:
        assert "307" in outcome(pool, url.format(moved.address))
    assert endpoint.received == []


def test_an_endpoint_that_never_finishes_is_abandoned(pool, endpoint, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_S", 0.2)
    endpoint.answering.clear()
    assert outcome(pool, endpoint.url) == "No answer within 0.2 seconds."


@pytest.mark.parametrize("listening", [True, False])
@pytest.mark.parametrize("url", ["http://{}/s3cret", "json://{}/s3cret", "ntfy://{}/s3cret?mode=private"])
def test_no_error_or_log_line_holds_the_url(pool, url, listening):
    logged = []
    handler = logging.Handler()
    handler.emit = lambda record: logged.append(record.getMessage())
    root = logging.getLogger()
    level, root.handlers = root.level, [*root.handlers, handler]
    root.setLevel(logging.DEBUG)
    try:
        with Endpoint(404, b'{"error": "no topic s3cret"}') as endpoint:
            error = outcome(pool, url.format(endpoint.address if listening else f"127.0.0.1:{free_port()}"))
    finally:
        root.removeHandler(handler)
        root.setLevel(level)
    assert ("404" if listening else "onnect") in error
    assert "s3cret" not in " ".join([error, *logged])


def test_a_target_sealed_under_a_lost_key_says_so(pool, endpoint, settings):
    test = messages.queue_test(make_target(pool, endpoint.url))
    settings.SECRET_KEY = "another"
    assert "secret key" in sending.send(test)
