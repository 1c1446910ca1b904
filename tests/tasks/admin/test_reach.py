"""Staff see their own pools only, and cannot widen that."""

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from devices.models import ApiKey, Device, Pool
from tasks.admin import long_lists
from tasks.admin.base import RoleAdmin
from tasks.lifecycle import Actor
from tasks.models import Event
from tasks.notifications.messages import queue_test
from tests.support.cast import Phone, fresh, log_in_as, make_user
from tests.support.targets import make_target

LISTS = [
    *("devices/pool", "devices/device", "devices/apikey", "tasks/task", "tasks/event"),
    *("notifications/target", "notifications/delivery"),
]


def furnish(pool, name, key_holder=None):
    """A row for each list, all of them called `name`."""
    user = make_user(name, pool)
    phone = Phone(pool, name).connect()
    task = phone.running(Actor.for_user(user), name)
    target = make_target(pool, "http://127.0.0.1:1/", name)
    event = Event.objects.filter(task=task).first()
    rows = [pool, phone.device, ApiKey.issue(key_holder or user, name)[0], task, event, target, queue_test(target)]
    return dict(zip(LISTS, rows, strict=True))


@pytest.fixture
def theirs(db):
    return furnish(Pool.objects.create(name="hidden"), "hidden")


def test_staff_see_their_own_rows_with_no_permissions_granted(staff, pool):
    for path, row in furnish(pool, "<i>ours</i>", staff.user).items():
        assert f"/{row.pk}/change/" in staff.read(f"{path}/")
        for page in (f"{path}/", f"{path}/{row.pk}/change/", f"{path}/{row.pk}/history/"):
            response = staff.get(f"/admin/{page}")
            assert response.status_code == 200
            assert "<i>ours" not in response.text


@pytest.mark.parametrize("max_sorted", [1000, 0], ids=["quiet pool", "busy pool"])
def test_no_page_shows_staff_another_pool(staff, root, pool, theirs, monkeypatch, max_sorted):
    monkeypatch.setattr(long_lists, "MAX_SORTED", max_sorted)
    ours = furnish(pool, "ours", staff.user)
    other = theirs["devices/pool"].pk
    for path, row in theirs.items():
        assert ">hidden<" in root.read(f"{path}/")
        assert f"/{ours[path].pk}/change/" in staff.read(f"{path}/")
        for page in ["", f"?pool={other}", "add/", f"{row.pk}/change/", f"{row.pk}/history/", f"{row.pk}/delete/"]:
            text = staff.read(f"{path}/{page}")
            assert ">hidden<" not in text
            assert ": hidden" not in text
            assert f"/{row.pk}/change/" not in text
        assert staff.get(f"/admin/{path}/{row.pk}/history/").status_code == 302


@pytest.mark.parametrize(("model", "field"), [("devices.device", "pool"), ("tasks.task", "device")])
def test_autocomplete_is_scoped(staff, root, theirs, model, field):
    app, name = model.split(".")
    path = f"autocomplete/?app_label={app}&model_name={name}&field_name={field}"
    assert "hidden" in root.read(path)
    assert "hidden" not in staff.read(path)


def test_actions_leave_other_pools_alone(staff, theirs):
    for path, action in [("devices/device", "retire"), ("tasks/task", "cancel"), ("devices/apikey", "revoke")]:
        staff.act(path, action, theirs[path])
        staff.act(path, action, theirs[path], select_across=1, index=0)
    assert fresh(theirs["tasks/task"]).live
    assert not Device.objects.exclude(retired_at=None).exists()
    assert not ApiKey.objects.exclude(revoked_at=None).exists()


def test_a_device_cannot_be_added_to_or_moved_into_another_pool(staff, phone, theirs):
    other = theirs["devices/pool"]
    for page in ("add", f"{phone.id}/change"):
        response = staff.post(f"/admin/devices/device/{page}/", {"name": "Mole", "pool": other.pk})
        assert "Select a valid choice" in response.text
    assert other.devices.count() == 1


def test_model_permissions_open_nothing(staff, pool):
    staff.user.user_permissions.set(Permission.objects.all())
    own_user, own_pool = f"auth/user/{staff.user.pk}", f"devices/pool/{pool.pk}"
    for page in (f"{own_user}/change", f"{own_user}/password", "auth/user/add", f"{own_pool}/change"):
        assert staff.post(f"/admin/{page}/", {"is_superuser": "on", "name": "mine"}).status_code == 403
    for page in ("devices/pool/add", "notifications/target/add", "auth/user", "axes/accessattempt"):
        assert staff.get(f"/admin/{page}/").status_code == 403
    assert "root" not in staff.read("autocomplete/?app_label=devices&model_name=apikey&field_name=user")


def test_staff_mint_only_their_own_keys(staff, user, root):
    for owner in (user, root.user, staff.user):
        staff.post("/admin/devices/apikey/add/", {"user": owner.pk})
    assert ApiKey.objects.get().user == staff.user


def test_staff_revoke_only_their_own_keys(staff, user, pool):
    wider = make_user("wider", pool, Pool.objects.create(name="other"))
    owners = [staff.user, user, wider, make_user("boss", pool, is_superuser=True), make_user("poolless")]
    staff.act("devices/apikey", "revoke", *(ApiKey.issue(owner)[0] for owner in owners))
    assert set(User.objects.filter(keys__revoked_at__isnull=False)) == {staff.user}


def test_every_page_follows_the_roles_and_none_is_a_third_partys(root):
    assert all(isinstance(page, RoleAdmin) for page in admin.site._registry.values())
    assert "oauth2" not in root.read("")


def test_visitors_and_reviewers_go_to_the_consoles_login(staff, user):
    log_in_as(staff, user)
    assert staff.get("/admin/", follow=True).request["PATH_INFO"] == "/login/"
    staff.logout()
    assert staff.get("/admin/tasks/task/", follow=True).request["PATH_INFO"] == "/login/"


def test_lists_make_the_same_queries_however_long_they_are(staff, pool):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for path in LISTS:
                staff.read(f"{path}/")
        return len(made)

    furnish(pool, "first")
    few = queries()
    for number in range(3):
        furnish(pool, f"more-{number}")
    assert queries() <= few
