"""A reviewer answers and takes over. An operator also starts work and makes keys."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from devices.models import ApiKey, Membership, Pool, Role, pools_operated_by
from tasks import lifecycle
from tasks.lifecycle import Actor, Answer, Code
from tasks.mcp.callers import find_caller
from tests.support.cast import PASSWORD, log_in_as, make_user, refused
from tests.support.migrating import upgrade


@pytest.fixture
def rae(pool):
    return make_user("rae", pool, role="reviewer")


def make_key(*arguments):
    call_command("createkey", *arguments, stdout=(printed := io.StringIO()))
    return json.loads(printed.getvalue())["key"]


@pytest.mark.slow
def test_every_member_of_the_last_release_becomes_an_operator(released):
    pools = [released("devices.Pool", name=name) for name in ("shop", "depot")]
    pools[0].members.add(released("auth.User", username="ann"), released("auth.User", username="ben"))
    upgrade()
    held = Membership.objects.values_list("pool__name", "user__username", "role")
    assert set(held) == {("shop", "ann", "operator"), ("shop", "ben", "operator")}


def test_a_role_holds_for_one_pool(rae, pool):
    depot = Pool.objects.create(name="depot")
    rae.pools.add(depot)
    actor = Actor.for_user(rae)
    actor.require_operator(depot.pk)
    with refused(Code.OPERATOR_REQUIRED):
        actor.require_operator(pool.pk)
    assert (actor.pool_ids, actor.as_operator().pool_ids) == ({pool.pk, depot.pk}, {depot.pk})
    assert list(pools_operated_by(rae)) == [depot]


def test_a_reviewer_takes_over_and_answers(rae, phone, caller):
    task, actor = phone.asking(caller), Actor.for_user(rae)
    lifecycle.request_as_controller(actor, task.pk)
    assert lifecycle.read_task(actor, task.pk).taken_over
    assert lifecycle.answer_handoff(actor, task.pk, Answer(approved=True)).continuation_id


@pytest.mark.parametrize(("options", "role"), [([], "operator"), (["--role", "reviewer"], "reviewer")])
def test_createuser_gives_the_role_in_each_pool(db, monkeypatch, options, role):
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD))
    call_command("createuser", "ann", "--pool", "a", "--pool", "b", "--password-stdin", *options)
    assert list(Membership.objects.values_list("role", flat=True)) == [role, role]


def test_a_key_loses_the_pool_in_which_its_user_is_demoted(user, key, pool):
    user.pools.add(depot := Pool.objects.create(name="depot"))
    assert find_caller(key).pool_ids == {pool.pk, depot.pk}
    user.memberships.filter(pool=pool).update(role=Role.REVIEWER)
    assert find_caller(key).pool_ids == {depot.pk}


def test_a_reviewer_gets_no_key(rae, client):
    with pytest.raises(CommandError, match="Only an operator"):
        make_key("rae")
    log_in_as(client, rae)
    assert client.post("/keys/", {"name": "laptop"}, SERVER_NAME="localhost").status_code == 403
    log_in_as(client, make_user("root", is_staff=True, is_superuser=True))
    page = client.post("/admin/devices/apikey/add/", {"user": rae.pk}, SERVER_NAME="localhost")
    assert "rae operates no pool" in page.text
    assert not ApiKey.objects.exists()


def test_staff_run_only_the_pools_that_they_operate(pool, phone, client):
    log_in_as(client, staff := make_user("sam", pool, is_staff=True))
    assert "Pixel" in client.get("/admin/devices/device/", SERVER_NAME="localhost").text
    staff.memberships.update(role=Role.REVIEWER)
    assert "Pixel" not in client.get("/admin/devices/device/", SERVER_NAME="localhost").text


def test_a_key_expires(user, clock):
    for_a_week, for_good = make_key(user.username, "--days", "7"), make_key(user.username)
    clock(7 * 86_400 - 1)
    assert find_caller(for_a_week)
    clock(1)
    assert (find_caller(for_a_week), find_caller(for_good).user_id) == (None, user.pk)


@pytest.mark.parametrize("days", ["0", "-1", "9999999999"])
def test_a_lifetime_out_of_range_is_refused(user, days):
    with pytest.raises(CommandError, match="--days takes"):
        make_key(user.username, "--days", days)
