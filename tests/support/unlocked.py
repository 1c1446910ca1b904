"""`lifecycle.without_lock` for tests that have no event loop, and whose data only their own connection can see."""

from contextvars import copy_context

from django.db import connection, transaction

from tasks.lifecycle import unlocked
from tasks.lifecycle.sql import rows, saving


def without_lock(work, *args):
    context, answers = copy_context(), rows.Answers()
    context.run(rows.answers.set, answers)
    while True:
        context.run(unlocked.current.set, run := unlocked.UnlockedRun())
        try:
            with connection.execute_wrapper(_refuse_query):
                result = context.run(work, *args)
        except rows.Unread as unread:
            answers[unread.statement] = rows.run(unread.statement.sql, *unread.statement.values)
        except Exception:
            if connection.in_atomic_block:
                transaction.set_rollback(False)  # Django took the refusal for a failed query, but none ran
            return work(*args)
        else:
            return result if run.change is None or _store(*run.change) else work(*args)


def _refuse_query(*query):
    raise unlocked.NeedsTheLock


def _store(change, writes):
    with transaction.atomic(savepoint=False):
        if rows.ON_SQLITE:
            was_stored = saving._save_one_by_one(*writes)
        else:
            sql, values = saving._as_one_statement(*writes)
            was_stored = bool(rows.run(sql, *values))
        if was_stored:
            transaction.on_commit(change.announce)
    return was_stored
