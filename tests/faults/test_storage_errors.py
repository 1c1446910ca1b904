import psycopg
import pytest
from django.db import IntegrityError, OperationalError

from tasks.outages import storage_failure
from tests.support.clients import tool_call

# As a server whose messages are in German would put it. Only this phone's new tasks fail.
NO_ROOM = """
CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE disk_full USING MESSAGE = 'kein Speicherplatz'; END $$;
CREATE TRIGGER no_room BEFORE INSERT ON tasks_task FOR EACH ROW WHEN (NEW.device_id = '{}') EXECUTE FUNCTION no_room()
"""


@pytest.mark.services
def test_postgresqls_full_disk_is_named_and_the_change_is_undone_whole(server, team):
    phone = team.phone()
    first = team.call.start(phone.id)
    with psycopg.connect(server.env["DATABASE_URL"], autocommit=True) as database:
        database.execute(NO_ROOM.format(phone.id))
        displacing = tool_call("phone_run_task", {"device_id": phone.id, "prompt": "Take its place"})
        reply = team.call.post("/v1/mcp", json=displacing).json()
        database.execute("DROP FUNCTION no_room CASCADE")

    assert "out of disk space" in reply["error"]["message"]
    assert [(task["task_id"], task["status"]) for task in team.call("phone_task_list")["tasks"]] == [(first, "pending")]
    assert phone.start(team.call.start(phone.id, "Try again"))["prompt"] == "Try again"


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OperationalError("database or disk is full"), "is out of disk space"),
        (OperationalError("FATAL: could not write init file: No space left on device"), "is out of disk space"),
        (IntegrityError("Failing row contains (Read the full article)"), "is unavailable"),
    ],
)
def test_only_a_full_disk_is_called_one(error, cause):
    assert f"database {cause}," in storage_failure(error)
