"""Storing a batch and its rows."""

import json
from collections.abc import Mapping
from datetime import datetime
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from tasks.batches import inputs, plans, replaying, retention
from tasks.batches.sheets import Sheet
from tasks.batches.sheets.table import Line
from tasks.batches.template import day_in
from tasks.models import Batch, BatchPlan, Row
from tasks.models.batch import ROWS_AT_ONCE


def create_batch(plan: BatchPlan, sheet: Sheet | None, *, draft: bool = False, due_at: datetime | None = None) -> Batch:
    """Store a batch, which the next tick finds unless it is a draft. With no sheet, it runs once on every phone.

    Call it outside any transaction. The rows go in a few at a time, under a draft that counts none and so cannot be
    started. If this is cut short, retention deletes that draft.
    """
    now = timezone.now()
    batch = plans.copy_plan(plan, Batch(on_every_phone=sheet is None, created_at=now, served_at=now))
    sheet, pins = checked_rows(plan, sheet)
    sheet = plans.without_blank_results(plan, sheet)
    batch.columns, batch.unreadable = sheet.columns, sheet.unreadable()
    batch.results, batch.notations = replaying.results_of(plan), inputs.notations_of(plan, sheet)
    batch.amount_mark = plans.amount_mark(plan, sheet)
    batch.today = day_in(plan.time_zone, due_at or now)
    batch.save(force_insert=True)
    for first in range(0, len(sheet.rows), ROWS_AT_ONCE):
        _insert_rows(batch, sheet.rows[first : first + ROWS_AT_ONCE], pins)
    batch.row_count = len(sheet.rows)
    if not draft:
        batch.start_clock(now)
    batch.save()
    return batch


def create_preview(plan: BatchPlan, sheet: Sheet | None) -> Batch:
    """A draft for its author to read and start."""
    batch = create_batch(plan, sheet, draft=True)
    retention.abandon_surplus_drafts(batch.author_id)
    return batch


def sheet_of(batch: Batch) -> Sheet:
    return Sheet.stored(
        batch.columns, list(batch.rows.order_by("number").values_list("number", "cells")), batch.unreadable
    )


def checked_rows(plan: BatchPlan, sheet: Sheet | None) -> tuple[Sheet, dict[int, UUID]]:
    sheet, pins = plans.every_phone(plan) if sheet is None else (sheet, plans.pins(plan, sheet))
    plans.check_rows(plan, sheet)
    return sheet, pins


def _insert_rows(batch: Batch, rows: list[Line], pins: Mapping[int, UUID]) -> None:
    # Not `bulk_create`, which is several times slower.
    batch_id, due_at = batch.pk.hex, connection.ops.adapt_datetimefield_value(batch.created_at)
    encode = json.JSONEncoder(ensure_ascii=False).encode
    values = [
        (batch_id, number, encode(cells), pins[number].hex if number in pins else None, due_at)
        for number, cells in rows
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {Row._meta.db_table} (batch_id, number, cells, pinned_to_id, due_at) "
            "VALUES (%s, %s, %s, %s, %s)",
            values,
        )
