"""What cannot work stops start-up with one line that says what to do."""

import json
import re
import signal
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import get_commands

from bench.loopback import free_port
from config import cli, environment
from config.serving import addresses
from tests.support.server import HANDRAIL, Server, eventually


def complaint(server, *words, **env):
    done = subprocess.run([HANDRAIL, *words], env=server.env | env, text=True, capture_output=True, timeout=90)
    assert done.returncode == 1, done.stderr
    [line] = done.stderr.splitlines()
    return line


@pytest.fixture
def embedded(tmp_path):
    with Server(tmp_path, embedded=True, migrated=False) as server:
        yield server


@pytest.mark.parametrize(
    ("words", "env", "advice"),
    [
        ("web", {}, "set DATABASE_URL and REDIS_URL"),
        ("worker", {"DATABASE_URL": "postgres://127.0.0.1/handrail"}, "set REDIS_URL"),
        ("up --host 0.0.0.0", {}, "set HANDRAIL_BASE_URL"),
        ("up --lan", {"HANDRAIL_BASE_URL": "https://example.com"}, "Unset HANDRAIL_BASE_URL"),
        ("up --port 0", {"HANDRAIL_BASE_URL": "example.com"}, "HANDRAIL_BASE_URL must be a scheme and a host"),
        ("createkey ana", {"HANDRAIL_RETENTION_DAYS": "a month"}, "HANDRAIL_RETENTION_DAYS is 'a month'"),
        ("createkey ana", {"HANDRAIL_DATA_DIR": "/dev/null/data"}, "Set HANDRAIL_DATA_DIR"),
        ("createkey ana", {"DATABASE_URL": "postgres://ana:hunter2/x@127.0.0.1/db"}, "DATABASE_URL is not a URL"),
        ("createkey ana", {"DATABASE_URL": "postgres://ana:hunter2@127.0.0.1:{port}/db"}, "Check DATABASE_URL"),
        ("up --port 0", {"REDIS_URL": "redis://:hunter2@127.0.0.1:{port}"}, "Check REDIS_URL"),
    ],
)
@pytest.mark.any_size
@pytest.mark.slow
def test_a_setting_that_cannot_work_is_named(embedded, words, env, advice):
    env = {name: value.format(port=free_port()) for name, value in env.items()}
    line = complaint(embedded, *words.split(), **env)
    assert advice in line
    assert "hunter2" not in line


@pytest.mark.any_size
def test_a_port_in_use_is_named(embedded):
    with socket.create_server(("127.0.0.1", embedded.port)):
        assert f"Port {embedded.port} is in use" in complaint(embedded, "up", "--port", str(embedded.port))


@pytest.mark.any_size
@pytest.mark.slow
def test_a_data_folder_is_private_and_serves_one_process_under_one_key(embedded):
    embedded.start()
    data = embedded.folder / "data"
    assert [path.name for path in [data, *data.iterdir()] if path.stat().st_mode & 0o077] == []
    assert "Another `handrail up` is serving" in complaint(embedded, "up", "--port", "0")
    assert (data / "address").read_text() == embedded.url
    assert "another secret key" in complaint(embedded, "createdevice", "Pixel", HANDRAIL_SECRET_KEY="another")

    embedded.stop(signal.SIGINT)
    assert embedded.process.returncode == 0
    assert "handrail createuser" in embedded.log.read_text()
    assert (data / "handrail.sqlite3-wal").stat().st_size == 0

    with closing(sqlite3.connect(data / "handrail.sqlite3", isolation_level=None)) as database:
        database.executescript("DELETE FROM django_migrations WHERE app = 'sessions'; DROP TABLE django_session")
    assert "Run `handrail migrate`" in complaint(embedded, "createdevice", "Pixel")
    embedded.run("migrate")
    embedded.run("createdevice", "Pixel")


@pytest.mark.slow
def test_commands_that_start_together_set_up_an_empty_database_once(tmp_path):
    with Server(tmp_path, migrated=False) as server, ThreadPoolExecutor() as threads:
        made = threads.map(lambda name: json.loads(server.run("createdevice", name).stdout), "abc")
        assert len({device["device_id"] for device in made}) == 3


@pytest.mark.any_size
@pytest.mark.slow
def test_a_signal_during_start_up_is_a_clean_exit(embedded):
    process = embedded.spawn("up", "--port", "0")
    eventually((embedded.folder / "data" / "secret-key").exists, 90)
    embedded.stop()
    assert process.returncode == 0
    assert "Traceback" not in embedded.log.read_text()


@pytest.mark.slow
@pytest.mark.any_size
def test_the_deployment_checks_pass_with_an_https_base_url(tmp_path):
    with Server(tmp_path, embedded=True, HANDRAIL_BASE_URL="https://handrail.example.com") as server:
        assert "no issues" in server.run("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.any_size
def test_help_lists_every_command_of_ours_and_makes_no_data_folder(embedded):
    listed = set(re.findall(r"^  (\w+)", embedded.run("--help").stdout, re.MULTILINE))
    ours = {name for name, app in get_commands().items() if app.startswith(("config", "devices", "tasks"))}
    assert listed == {*ours, *cli.SERVING_COMMANDS, *cli.STANDALONE_COMMANDS, "migrate"}
    assert not (embedded.folder / "data").exists()


@pytest.mark.parametrize(
    ("written", "origin"),
    [(" https://Handrail.Example.com:443/ ", "https://handrail.example.com"), ("http://[::1]:80", "http://[::1]")],
)
def test_the_base_url_is_spelled_as_a_browser_would(monkeypatch, written, origin):
    monkeypatch.setenv("SETTING", written)
    assert environment.origin("SETTING", "") == origin


@pytest.mark.parametrize("written", ["0", "-1", "nan", "inf", "1e9"])
def test_a_number_out_of_range_is_refused(monkeypatch, written):
    monkeypatch.setenv("SETTING", written)
    with pytest.raises(ImproperlyConfigured, match="above 0 and up to 100"):
        environment.number("SETTING", 30, most=100)


def test_the_lan_address_is_private_and_on_a_real_adapter(monkeypatch):
    adapters = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "203.0.113.9", "wlan0": "10.1.2.3"}
    monkeypatch.setattr(
        "ifaddr.get_adapters",
        lambda: [SimpleNamespace(nice_name=name, ips=[SimpleNamespace(ip=ip)]) for name, ip in adapters.items()],
    )
    assert addresses.lan_address() == "10.1.2.3"
    del adapters["wlan0"]
    with pytest.raises(ImproperlyConfigured, match="no private network"):
        addresses.lan_address()
