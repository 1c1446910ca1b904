import socket

import pytest

from tasks.notifications import jobs
from tests.support.endpoints import Endpoint


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Whatever a test gets wrong, nothing reaches a real service."""
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(autouse=True)
def jobs_run_at_once(monkeypatch):
    monkeypatch.setattr(jobs.notify, "apply_async", lambda args, **options: jobs.notify(*args))


@pytest.fixture
def endpoint():
    with Endpoint() as endpoint:
        yield endpoint
