"""Reads what the server stored with plain SQL, so that none of its own code stands between it and the checks."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

import psycopg

from bench.chaos.records import Row

TASKS = """
    SELECT task.id, task.device_id, parent_id, job_id AS chain_id, batch_id, job.prompt, status, terminal, stop_reason,
        outcome, deeds, acted, message, last_seq, task.created_at, finished_at, close_reason,
        CASE WHEN parent_id IS NULL THEN idempotency_key END AS idempotency_key, question.ended_at AS closed_at,
        model_calls AS chain_model_calls, job.replayed_steps AS chain_replayed_steps,
        (SELECT name FROM tasks_batch WHERE id = job.batch_id) AS batch,
        (SELECT count(*) FROM tasks_step WHERE task_id = task.id) AS steps,
        (SELECT count(*) FROM tasks_step WHERE task_id = task.id AND replayed) AS replayed_steps
    FROM tasks_task AS task JOIN tasks_job AS job ON job.id = job_id
        LEFT JOIN tasks_handoff AS question ON task_id = task.id
    ORDER BY task.created_at
"""
EVENTS = "SELECT task_id, kind, detail, {} AS committed_at FROM tasks_event WHERE task_id IS NOT NULL ORDER BY id"
ANSWERS = """
    SELECT task_id, continued_by_id, approved, actor_kind
    FROM tasks_continuation JOIN tasks_handoff ON handoff_id = task_id
"""
ROWS = """
    SELECT batch.name AS batch, cells, line.state, count(deed.id) AS deeds,
        count(CASE WHEN confirmed THEN 1 END) AS certain_deeds
    FROM tasks_row AS line JOIN tasks_batch AS batch ON line.batch_id = batch.id
        LEFT JOIN tasks_attempt AS attempt ON attempt.row_id = line.id
        LEFT JOIN tasks_rowdeed AS deed ON deed.attempt_id = attempt.id
    GROUP BY line.id, batch.id ORDER BY line.id
"""
UNFINISHED = """
    SELECT (SELECT count(*) FROM tasks_task WHERE status <> 'completed')
        + (SELECT count(*) FROM tasks_row WHERE finished_at IS NULL) AS count
"""


class Database:
    def __init__(self, url: str | None, data_folder: Path) -> None:
        self._url, self._file = url, data_folder / "handrail.sqlite3"

    def query(self, sql: str) -> list[Row]:
        with contextlib.closing(self._connect()) as connection:
            cursor = connection.execute(sql)
            names = [column[0] for column in cursor.description]
            return [{name: _plain(name, value) for name, value in zip(names, row, strict=True)} for row in cursor]

    def events(self) -> list[Row]:
        # A process may be frozen between writing an event and committing it, and until then no other can see it.
        return self.query(EVENTS.format("coalesce(pg_xact_commit_timestamp(xmin), at)" if self._url else "at"))

    def dump(self) -> Iterator[bytes]:
        """Every row of every table."""
        with contextlib.closing(self._connect()) as connection:
            if not self._url:
                yield "\n".join(connection.iterdump()).encode()
                return
            for (table,) in connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                with connection.cursor().copy(f'COPY "{table}" TO STDOUT') as rows:
                    yield b"".join(rows)

    def _connect(self) -> Any:
        return psycopg.connect(self._url) if self._url else sqlite3.connect(f"{self._file.as_uri()}?mode=ro", uri=True)


def _plain(column: str, value: Any) -> Any:
    """The same value from either database: SQLite keeps ids, times and JSON as text."""
    if value is None:
        return None
    if column == "id" or column.endswith("_id"):
        return str(UUID(str(value)))
    if column.endswith("_at"):
        return (datetime.fromisoformat(value).replace(tzinfo=UTC) if isinstance(value, str) else value).timestamp()
    if column in ("detail", "cells", "deeds") and isinstance(value, str):
        return json.loads(value)
    return value
