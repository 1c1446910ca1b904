import re
from urllib.parse import urlencode

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from devices import credentials
from devices.models import ApiKey, Device, Pool
from tasks import lifecycle
from tasks.admin import long_lists
from tasks.commandline import command
from tasks.models import Batch, Task
from tasks.notifications.messages import queue_test
from tasks.notifications.models import Delivery, Target
from tests.support.batches import batch_of
from tests.support.cast import PASSWORD, Phone, fresh
from tests.support.targets import make_target


def shown_once(operator, response):
    """The secret on the page, having checked that nothing else carries it."""
    secret = re.search(r"<pre>(.*?)</pre>", response.text)[1]
    assert "no-store" in response["Cache-Control"]
    session = SessionStore(operator.session.session_key)
    elsewhere = [response.headers, response.cookies, dict(session.items()), list(LogEntry.objects.values())]
    assert secret not in str(elsewhere) + operator.read("")
    return secret


def test_adding_a_device_shows_its_token_once_with_the_command(staff, pool, settings):
    response = staff.post("/admin/devices/device/add/", {"name": "Pixel", "pool": pool.pk})
    token, device = shown_once(staff, response), pool.devices.get()
    assert Device.id_for_token(token) == device.pk
    assert command("phone", "--server", settings.BASE_URL, HANDRAIL_DEVICE_TOKEN=token) in response.text
    assert token not in staff.read(f"devices/device/{device.pk}/change/")


def test_an_edit_goes_through_the_lifecycle_and_writes_only_what_changed(staff, phone, pool):
    with CaptureQueriesContext(connection) as queries:
        staff.post(f"/admin/devices/device/{phone.id}/change/", {"name": "Till", "pool": pool.pk})
    [written] = re.findall(r'UPDATE "?devices_device"? SET (.*?) WHERE', " ".join(query["sql"] for query in queries))
    assert set(re.findall(r'"(\w+)" =', written)) == {"name", "version"}
    assert phone.device.events.get(kind="device_edited").actor_name == "operator"
    assert Device.objects.get().name == "Till"


def test_the_list_shows_status_and_the_current_task(staff, phone, caller, pool):
    phone.running(caller, "Order oat milk")
    Phone(pool, "Spare")
    page = staff.read("devices/device/")
    assert all(text in page for text in (">Online</span>", ">Offline</span>", "Order oat milk", ">never<"))
    assert "Spare" not in staff.read("devices/device/?status=online")


def test_pause_and_resume_a_device(staff, phone):
    response = staff.act("devices/device", "pause", phone.device, from_row=1)
    assert response.url == f"/admin/devices/device/{phone.id}/change/"
    assert Device.objects.get().paused
    staff.act("devices/device", "resume", phone.device)
    assert not Device.objects.get().paused


def test_rotating_replaces_the_token(staff, phone):
    token = shown_once(staff, staff.act("devices/device", "rotate_token", phone.device))
    assert (Device.id_for_token(token), Device.id_for_token(phone.token)) == (phone.id, None)


def test_retiring_asks_first_and_keeps_the_history(staff, phone, caller):
    task = phone.running(caller)
    asked = staff.post("/admin/devices/device/", {"action": "retire", "_selected_action": phone.id})
    assert "Retire 1 device?" in asked.text
    assert fresh(task).live
    staff.act("devices/device", "retire", phone.device)
    assert fresh(task).terminal == "stopped_by_user"
    assert str(phone.id) not in staff.read("devices/device/")
    assert str(phone.id) in staff.read("devices/device/?status=retired")
    assert str(task.pk) in staff.read(f"tasks/task/?device={phone.id}")


def test_not_even_a_superuser_edits_or_deletes_history(root, phone, caller):
    task = phone.running(caller)
    task_page, event_page = f"tasks/task/{task.pk}", f"tasks/event/{task.events.first().pk}"
    for page in (
        f"{task_page}/change",
        f"{task_page}/delete",
        f"{event_page}/change",
        f"devices/device/{phone.id}/delete",
    ):
        assert root.post(f"/admin/{page}/", {"post": "yes"}).status_code == 403


def test_task_actions_call_the_lifecycle(staff, phone, caller):
    asking, task = phone.asking(caller), phone.running(caller)
    for action in ("pause", "resume", "dismiss_handoff", "cancel"):
        staff.act("tasks/task", action, task, asking)
    mine = task.events.filter(actor_name="operator").order_by("pk").values_list("kind", flat=True)
    assert list(mine) == ["pause_requested", "resumed", "completed"]
    assert fresh(asking).asked.close_reason == "dismissed"
    staff.act("tasks/task", "cancel", task)
    assert "applies to none" in staff.read("")


def test_cancel_stops_a_job_from_any_of_its_tasks(staff, phone, caller):
    first = phone.asking(caller, "message_user")
    lifecycle.answer_handoff(caller, first.pk, lifecycle.Answer("Large"))
    phone.start()
    phone.ask()
    assert "Waiting for a person" in staff.read("devices/device/")
    staff.act("tasks/task", "cancel", first)
    assert lifecycle.read_newest(caller, first.pk).asked.close_reason == "cancelled"


def test_a_declined_task_is_not_among_those_that_are_done(staff, phone, caller):
    task = phone.asking(caller, guarded={"kind": "pay"})
    lifecycle.answer_handoff(caller, task.pk, lifecycle.Answer(approved=False))
    phone.start()
    phone.finish()
    assert 'state-warn">Declined' in staff.read("tasks/task/?state=declined")
    assert task.job.prompt not in staff.read("tasks/task/?state=ok")


def test_tasks_are_found_by_state_and_id(staff, phone, caller):
    done = phone.running(caller)
    phone.finish()
    asking, live = phone.asking(caller), phone.running(caller)
    found = {"state=live": [live], "state=waiting": [asking], "state=ok": [done], f"q={live.pk}": [live], "q=x": []}
    for query, expected in found.items():
        assert list(staff.get(f"/admin/tasks/task/?{query}").context["cl"].result_list) == expected


def test_a_long_list_counts_only_its_newest_rows(staff, phone, caller, monkeypatch):
    monkeypatch.setattr(long_lists, "MAX_LISTED", 2)
    for _ in range(3):
        phone.given(caller)
    assert Task.objects.count() == 3
    assert "The newest 2. Filter" in staff.read("tasks/task/")


def test_a_key_is_shown_once(root, user):
    secret = shown_once(root, root.post("/admin/devices/apikey/add/", {"user": user.pk, "name": "CI"}))
    assert ApiKey.objects.get(key_hash=credentials.digest(secret)).user == user


def test_one_form_makes_a_working_operator(root, pool):
    form = {"username": "new", "password1": PASSWORD, "password2": PASSWORD, "is_staff": "on"}
    form[f"role_{pool.pk}"] = "operator"
    root.post("/admin/auth/user/add/", form)
    new = User.objects.get(username="new")
    assert (new.is_staff, new.check_password(PASSWORD), list(new.pools.all())) == (True, True, [pool])
    form = {"username": "new", "is_active": "on", f"role_{pool.pk}": ""}
    root.post(f"/admin/auth/user/{new.pk}/change/", form)
    assert not new.pools.exists()


@pytest.mark.slow
@pytest.mark.slow
def test_a_pool_of_over_a_thousand_members_is_listed_and_saved(root, staff, pool):
    users = User.objects.bulk_create(User(username=f"user-{number}") for number in range(1100))
    pool.members.add(*users)
    assert "user-1099 (operator)" in staff.read(f"devices/pool/{pool.pk}/change/")
    assert pool.name in root.read("devices/pool/")
    page = root.read(f"devices/pool/{pool.pk}/change/")
    form = dict(re.findall(r'<select name="(\w+)".*?value="([\w-]*)" selected', page, re.DOTALL))
    form |= {"name": pool.name, "_stamp": re.search(r'name="_stamp" value="(.*?)"', page)[1]}
    form[f"role_{users[-1].pk}"] = "reviewer"
    body = urlencode(form)
    response = root.post(f"/admin/devices/pool/{pool.pk}/change/", body, "application/x-www-form-urlencoded")
    assert response.status_code == 302
    assert pool.memberships.get(role="reviewer").user == users[-1]
    assert pool.memberships.filter(user__username__startswith="user-").count() == len(users)


@pytest.mark.slow
def test_an_action_takes_the_tasks_of_over_a_thousand_phones(staff, phone, caller, pool, monkeypatch):
    task = phone.running(caller)
    phones = Device.objects.bulk_create(Device(name="Spare", pool=pool, token_hash=number) for number in range(1000))
    same = Task.objects.values().get()
    Task.objects.bulk_create(Task(**same | {"id": each.pk, "device_id": each.pk}) for each in phones)
    paused = []
    monkeypatch.setattr(lifecycle, "pause_task", lambda actor, task_id: paused.append(task_id))
    staff.act("tasks/task", "pause", task, select_across=1)
    assert len(set(paused)) == 1001


@pytest.mark.parametrize(
    ("state", "offered"), [("running", ["pause", "cancel"]), ("paused", ["resume", "cancel"]), ("finished", [])]
)
def test_a_batchs_page_offers_only_what_applies(staff, pool, state, offered):
    batch = batch_of(pool, "Ann")
    Batch.objects.update(state=state)
    assert re.findall(r'name="action" value="(\w+)"', staff.read(f"tasks/batch/{batch.pk}/change/")) == offered


def test_a_superuser_cannot_lock_themselves_out(root):
    assert root.post(f"/admin/auth/user/{root.user.pk}/change/", {"username": "root"}).status_code == 302
    assert User.objects.filter(is_superuser=True, is_staff=True, is_active=True).exists()


def test_a_pool_is_deleted_with_its_targets_unless_it_has_devices(root, pool, phone):
    empty = Pool.objects.create(name="empty")
    queue_test(make_target(empty, "http://127.0.0.1:1/"))
    for doomed in (pool, empty):
        root.post(f"/admin/devices/pool/{doomed.pk}/delete/", {"post": "yes"})
    assert Pool.objects.get() == pool


def test_a_pools_jobs_protect_it_without_being_listed(root, phone, caller, pool):
    phone.running(caller)
    page = root.post(f"/admin/devices/pool/{pool.pk}/delete/", {"post": "yes"})
    assert page.context["protected"] == ["Its jobs, for as long as they are kept"]
    assert Pool.objects.get() == pool


def add_target(root, pool, kind, url):
    return root.post(
        "/admin/notifications/target/add/", {"name": "Desk", "pool": pool.pk, "kind": kind, "address": url}
    )


@pytest.mark.parametrize(
    ("kind", "url"), [("webhook", "http://u:s3cret@127.0.0.1:1/s3cret"), ("apprise", "json://127.0.0.1:1/s3cret")]
)
def test_a_targets_url_is_sealed_and_never_shown(root, staff, pool, kind, url):
    add_target(root, pool, kind, url)
    target = Target.objects.get()
    assert target.url == url
    assert b"s3cret" not in bytes(target.sealed_url)
    for page in ("", f"{target.pk}/change/", f"{target.pk}/history/"):
        assert "s3cret" not in root.read(f"notifications/target/{page}") + staff.read(f"notifications/target/{page}")


@pytest.mark.parametrize(
    ("kind", "url"),
    [
        ("webhook", "ftp://127.0.0.1/"),
        ("webhook", "http://"),
        ("webhook", "http://127.0.0.1:x/"),
        ("apprise", "nonsense"),
        ("apprise", "slack://"),
        ("", "json://127.0.0.1"),
    ],
)
def test_a_url_that_cannot_work_is_refused(root, pool, kind, url):
    assert "errorlist" in add_target(root, pool, kind, url).text
    assert not Target.objects.exists()


def test_a_webhooks_secret_is_shown_once_and_can_be_rotated(root, pool):
    first = shown_once(root, add_target(root, pool, "webhook", "http://127.0.0.1:1/"))
    assert Target.objects.get().secret == first
    second = shown_once(root, root.act("notifications/target", "rotate_secret", Target.objects.get()))
    assert Target.objects.get().secret == second != first


def test_editing_a_target_keeps_its_url_unless_one_is_given(root, pool):
    target = make_target(pool, "http://127.0.0.1:1/old")
    for given, kept in [("", "http://127.0.0.1:1/old"), ("http://127.0.0.1:1/new", "http://127.0.0.1:1/new")]:
        root.post(f"/admin/notifications/target/{target.pk}/change/", {"name": "Renamed", "address": given})
        assert (Target.objects.get().name, Target.objects.get().url) == ("Renamed", kept)


def test_a_delivery_that_gave_up_shows_and_can_be_retried(staff, pool):
    delivery = queue_test(make_target(pool, "http://127.0.0.1:1/"))
    Delivery.objects.update(state="gave_up", next_attempt_at=None, last_attempt_at=timezone.now(), error="It said 500.")
    queue_test(delivery.target)
    assert "Failing" in staff.read("notifications/target/")
    assert "It said 500." in staff.read("notifications/delivery/?state__exact=gave_up")
    staff.act("notifications/delivery", "retry_now", delivery)
    assert Delivery.objects.get(pk=delivery.pk).state == "waiting"


def test_a_target_is_deleted_with_its_deliveries(root, pool):
    target = queue_test(make_target(pool, "http://127.0.0.1:1/")).target
    root.post(f"/admin/notifications/target/{target.pk}/delete/", {"post": "yes"})
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("action", ["pause", "resume", "rotate_token", "retire"])
def test_an_action_on_a_retired_device_reports_no_success(staff, phone, action):
    staff.act("devices/device", "retire", phone.device)
    staff.read("")
    chosen = {"action": action, "_selected_action": phone.id, "confirmed": 1}
    assert "applies to none" in staff.post("/admin/devices/device/?status=retired", chosen, follow=True).text


def test_a_new_token_comes_with_the_command_for_its_own_kind_of_phone(staff, phone):
    phone.connect(kind="relay")
    page = staff.act("devices/device", "rotate_token", phone.device).text
    assert ("relay --server" in page, "--simulated" in page) == (True, False)


def test_a_batchs_page_links_staff_to_no_user(staff, pool):
    batch = batch_of(pool, "Ann", author=staff.user)
    page = staff.read(f"tasks/batch/{batch.pk}/change/")
    assert ("field-made_by" in page, "/admin/auth/user/" in page) == (True, False)
