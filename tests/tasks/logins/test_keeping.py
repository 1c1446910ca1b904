"""The command, a change of the secret key, and backups."""

import base64
import io
import json
from uuid import uuid4
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from config import secret_key
from devices.agent.drivers.simulated import bank
from devices.models import Pool
from tasks.console.logins import LoginForm
from tasks.lifecycle import Actor, LoginValues
from tasks.models import StoredLogin
from tests.support.logins import BANK_LOGIN
from tests.support.migrating import upgrade


@pytest.fixture
def createlogin(pool, monkeypatch):
    def run(*options, app="sim.bank", stdin=None):
        content = json.dumps(BANK_LOGIN).encode() if stdin is None else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        call_command("createlogin", "Bank", "--app", app, "--pool", pool.name, *options, stdout=(out := io.StringIO()))
        return json.loads(out.getvalue())

    return run


@pytest.mark.parametrize(
    ("given", "bound"),
    [
        ("com.example.app", {"app": "com.example.app"}),
        ("sim.coffee", {"app": "sim.coffee"}),
        ("de.example.banking", {"app": "de.example.banking"}),
        ("app:de.example.app", {"app": "de.example.app"}),
        ("example.com", {"site": "example.com"}),
        ("my.example.com", {"site": "example.com"}),
        ("Login.Example.co.uk", {"site": "example.co.uk"}),
        ("https://de.example.app/login?next=/", {"site": "example.app"}),
    ],
)
def test_the_command_says_what_it_bound_the_login_to(createlogin, given, bound):
    assert bound.items() < createlogin(app=given).items()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"app": "de.example.app"}, "could be an app or a site"),
        ({"app": "Pocket Bank"}, "Give an app's package"),
        ({"stdin": b"hunter-22"}, "one JSON object"),
        ({"stdin": b'{"pin": "hunter-22",\n}'}, "at line"),
        ({"stdin": b'{"pin": "hunter-\xf6"}'}, "not UTF-8"),
        ({"stdin": b"{}"}, "from 1 to 20 fields"),
        ({"stdin": b'{"pin": 1234}'}, "number in quotes"),
        ({"stdin": b'{"totp": "hunter-22"}'}, "not an authenticator's seed"),
        ({"stdin": b'{"totp": "otpauth://hotp/x?secret=%s"}' % bank.SEED.encode()}, "not an authenticator's seed"),
    ],
)
def test_bad_input_is_refused_and_not_repeated(createlogin, given, cause):
    with pytest.raises(CommandError, match=cause) as refusal:
        createlogin(**given)
    assert "hunter" not in str(refusal.value)
    assert not StoredLogin.objects.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_an_editor_saved_it(createlogin, encoding):
    fields = {"password": "größe ", "totp": "kbxw g23f oqqe eylo nmqg izln n4qh gzlf"}
    createlogin(stdin=json.dumps(fields, ensure_ascii=False).encode(encoding))
    assert LoginValues.unseal(StoredLogin.objects.get().sealed).fixed[0].text == "größe "


def test_a_login_is_replaced_only_on_request(createlogin, user):
    createlogin()
    with pytest.raises(CommandError, match="--replace"):
        createlogin()
    createlogin("--replace", "--user", user.username)
    assert list(StoredLogin.objects.get().givers.all()) == [user]


def test_it_moves_to_a_new_secret_key(settings, store):
    settings.SECRET_KEY = "old"
    secret_key.adopt(erase_unreadable=False)
    store()
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new", ["old"]
    secret_key.check()
    settings.SECRET_KEY_FALLBACKS = []
    assert LoginValues.unseal(StoredLogin.objects.get().sealed).seed == bank.SEED


@pytest.fixture
def run(transactional_db, monkeypatch, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setenv("HANDRAIL_DATA_DIR", str(tmp_path))

    def run(command, *arguments, passphrase=""):
        monkeypatch.setenv("HANDRAIL_BACKUP_PASSPHRASE", passphrase)
        if command == "restore":
            call_command("flush", interactive=False)
        call_command(command, tmp_path / "backup.zip", *arguments, stdout=(out := io.StringIO()))
        return out.getvalue()

    return run


@pytest.mark.any_size
def test_a_backup_leaves_it_out_and_says_so(run, store):
    store()
    assert "Stored logins left out: 1" in run("backup")
    assert "Stored logins without their values: 1" in run("restore")
    assert "left out of a backup" in StoredLogin.objects.get().why_unusable


@pytest.mark.any_size
def test_a_backup_holds_it_under_a_passphrase(run, store, tmp_path):
    sealed = store().sealed
    assert "Stored logins in it: 1" in run("backup", passphrase="seven green herons")
    with ZipFile(tmp_path / "backup.zip") as backup:
        content = b"".join(map(backup.read, backup.namelist()))
    assert sealed not in content
    assert base64.b64encode(sealed) not in content

    for passphrase in ("", "seven grey herons"):
        with pytest.raises(CommandError, match="--without-logins"):
            run("restore", passphrase=passphrase)
        assert not StoredLogin.objects.exists()
    assert "without their values: 1" in run("restore", "--without-logins")
    run("restore", passphrase="seven green herons")
    assert LoginValues.unseal(StoredLogin.objects.get().sealed).seed == bank.SEED


def test_with_several_pools_none_is_chosen_for_a_new_login(pool, user):
    def first_choice():
        return LoginForm(Actor.for_user(user)).fields["place"].choices[0][0]

    assert first_choice() == pool.name
    user.pools.add(Pool.objects.create(name="depot"))
    assert first_choice() == ""


@pytest.mark.slow
def test_the_tries_of_an_earlier_version_still_count(released):
    pool = released("devices.Pool", name="shop")
    earlier = ("tasks", "0021_login_trials")
    logins = MigrationExecutor(connection).migrate([earlier]).apps.get_model("tasks.StoredLogin").objects
    shared = {"pool_id": pool.pk, "holds": ["user", "password"], "sealed": b"sealed"}
    logins.create(name="trying", app="a.a", on_trial_in=uuid4(), unclear_tries=1, **shared)
    logins.create(name="stopped", app="b.b", failed_in=uuid4(), unclear_tries=2, **shared)
    upgrade()
    trying, stopped = StoredLogin.objects.order_by("app")
    assert [(each.name, bool(each.doubted_at)) for each in trying.tries.order_by("pk")] == [
        ("password", True),
        ("password", False),
    ]
    assert "no sign that it works" in stopped.why_unusable
