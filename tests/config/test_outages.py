"""`web`, `worker` and `beat` as separate processes, on a PostgreSQL and a Redis that come and go."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psycopg
import pytest

from bench.services import Postgres, Redis
from config.serving import workers
from tests.support.server import Server, eventually


@pytest.mark.services
@pytest.mark.slow
def test_every_process_outlives_redis_and_postgres_and_health_tells(tmp_path):
    with (
        Postgres(fsync="off") as postgres,
        Redis() as redis,
        Server(tmp_path, migrated=False, DATABASE_URL=postgres.url, REDIS_URL=redis.url) as server,
    ):

        def get(path):
            return httpx2.get(server.url + path, trust_env=False, timeout=30)

        def ticks_again():
            with psycopg.connect(server.env["DATABASE_URL"]) as database:
                database.execute("UPDATE tasks_installation SET last_tick_at = NULL")
            return eventually(lambda: get("/healthz/beat").status_code == 200)

        server.start(command="web")
        assert get("/healthz").json() == {"status": "degraded", "database": "ok", "beat": "silent"}
        assert get("/healthz/beat").status_code == 503

        processes = [server.process, server.spawn("worker"), server.spawn("beat")]
        assert eventually(lambda: get("/healthz/beat").status_code == 200, 90)
        redis.wipe()
        assert ticks_again()

        redis.kill()
        eventually(lambda: "The worker cannot reach Redis" in server.log.read_text())
        assert get("/healthz").status_code == 200
        redis.start()
        assert ticks_again()

        def many_pages():
            with ThreadPoolExecutor(16) as threads:
                cookie = {"Cookie": f"sessionid={'a' * 32}"}  # looking it up takes a connection from the pool
                pages = threads.map(
                    lambda _: httpx2.get(server.url, headers=cookie, trust_env=False, timeout=30), range(32)
                )
                return {page.status_code for page in pages}

        assert many_pages() == {302}
        postgres.kill()
        down = get("/healthz")
        assert (down.status_code, down.json()["database"]) == (503, "unreachable")
        postgres.start()
        assert ticks_again()
        assert many_pages() == {302}

        assert [process.poll() for process in processes] == [None] * 3
        server.stop()
        assert [process.returncode for process in processes] == [0] * 3


def test_a_thread_that_dies_says_so_and_starts_again(monkeypatch, caplog):
    monkeypatch.setattr(workers, "RETRY_S", 0)
    failures, revived = [SystemExit(1), RuntimeError("broken")], threading.Event()

    def run():
        if failures:
            raise failures.pop()
        revived.set()
        threading.Event().wait()

    workers._keep_running("fragile", run)
    assert revived.wait(30)
    assert caplog.text.count("The fragile thread failed") == 2
