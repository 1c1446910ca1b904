"""Behind PgBouncer in transaction mode, where each transaction may land in another session."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from bench.services import PgBouncer
from tests.support.server import Server

pytestmark = pytest.mark.services

PREPARES = "from django.db import connection as c; c.ensure_connection(); result = c.connection.statements.are_kept"


@pytest.mark.slow
def test_everything_works_and_no_lock_is_left(tmp_path):
    with (
        Server(tmp_path, migrated=False) as server,
        PgBouncer(direct := server.env["DATABASE_URL"], sessions=3) as pooler,
    ):
        server.env["DATABASE_URL"] = pooler.url
        with ThreadPoolExecutor() as threads:
            list(threads.map(server.run, ["migrate"] * 3))
        with psycopg.connect(direct) as session:
            locks = "SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database WHERE datname = current_database()"
            assert session.execute(f"{locks} AND locktype = 'advisory'").fetchall() == []

        with server.start().team() as team:
            phone = team.phone()
            for _ in range(15):
                task_id = team.call.start(phone.id)
                phone.start(task_id)
                phone.finish(summary="Done")
                assert team.call.outcome(task_id)["terminal"] == "ok"
        assert server.evaluate("result = sum(1 for _ in Task.objects.iterator(chunk_size=2))") == 15
        server.run("backup", tmp_path / "backup.zip")
        assert " ERROR " not in server.log.read_text()
        server.stop()


def test_with_no_pooler_the_hot_paths_are_still_prepared(server):
    assert server.evaluate(PREPARES) is True
