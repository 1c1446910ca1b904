"""Storing a batch and its rows."""

import json
from collections.abc import Mapping
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from tasks.batches import plans
from tasks.batches.sheets import Sheet
from tasks.models import Batch, Plan, Row


def create_batch(plan: Plan, sheet: Sheet | None, *, draft: bool = False) -> Batch:
    """With no sheet, it runs once on every phone. The next tick finds it, unless it is a draft."""
    sheet, pins = checked_rows(plan, sheet)
    now = timezone.now()
    batch = plans.copy_plan(plan, Batch(columns=sheet.columns, row_count=len(sheet.rows), created_at=now))
    batch.served_at = now
    if not draft:
        batch.start_clock(now)
    with transaction.atomic():
        batch.save(force_insert=True)
        _insert_rows(batch, sheet, pins)
    return batch


def checked_rows(plan: Plan, sheet: Sheet | None) -> tuple[Sheet, dict[int, UUID]]:
    sheet, pins = plans.every_phone(plan) if sheet is None else (sheet, plans.pins(plan, sheet))
    plans.check_rows(plan, sheet)
    return sheet, pins


def _insert_rows(batch: Batch, sheet: Sheet, pins: Mapping[int, UUID]) -> None:
    # Not `bulk_create`, which is several times slower: on SQLite every phone's report waits for this transaction.
    batch_id, due_at = batch.pk.hex, connection.ops.adapt_datetimefield_value(batch.created_at)
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Row._meta.db_table} (batch_id, number, cells, pinned_to_id, due_at) "
            "VALUES (%s, %s, %s, %s, %s)",
            [
                (batch_id, number, encode(cells), pins[number].hex if number in pins else None, due_at)
                for number, cells in sheet.rows
            ],
        )
