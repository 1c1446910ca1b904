import json

import pytest

from bench.loopback import free_port
from devices.agent.commands.relay import main
from tests.support.stand_in import KEY, StandIn


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("HANDRAIL_UPSTREAM_KEY", KEY)
    monkeypatch.setenv("HANDRAIL_DEVICE_TOKEN", "token")
    with StandIn() as service:
        yield service


def complaint(service, capsys, *options):
    assert main(["--upstream", service.url, "--server", f"http://127.0.0.1:{free_port()}", *options]) == 1
    return capsys.readouterr().err


def test_it_lists_the_phones(service, capsys):
    assert main(["--upstream", service.url, "--list"]) == 0
    assert json.loads(capsys.readouterr().out) == service.device


def test_it_names_a_wrong_key_or_phone(service, capsys):
    assert "no phone 'other'" in complaint(service, capsys, "--device", "other")
    service.key = "another"
    assert "refused the key" in complaint(service, capsys)


@pytest.mark.parametrize(
    ("second_line", "cause"),
    [({"token": "b"}, 'add the phone\'s "upstream"'), ({"token": "b", "upstream": "x"}, "the same upstream as line 1")],
)
def test_each_line_needs_a_phone_of_its_own(service, capsys, tmp_path, second_line, cause):
    (tmp_path / "phones").write_text(f'{{"token": "a", "upstream": "x"}}\n{json.dumps(second_line)}\n')
    assert f"line 2: {cause}" in complaint(service, capsys, "--tokens", str(tmp_path / "phones"))
