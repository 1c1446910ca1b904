"""What is retried is what the warning showed."""

import re

import pytest
from django.db.models import Q

from tasks.batches import controls, finishing, retrying
from tests.support.batches import batch_of, only_row, states, tick, warning_about, work
from tests.support.cast import log_in_as

DONE = Q(state="done")


@pytest.fixture
def batch(pool, phone):
    """Two rows are done, and the third is on the phone."""
    batch = batch_of(pool, "Ann", "Bo", "Cy", "Dee")
    tick()
    work(phone)
    work(phone)
    return batch


def confirm(client, batch, warning):
    hidden = dict(re.findall(r'<input type="hidden" name="(state|as_of|digest)" value="([^"]*)"', warning.text))
    return client.post(f"{batch.get_absolute_url()}retry/", hidden, follow=True).text


def test_rows_that_finish_while_the_warning_is_read_are_not_retried(batch, phone, client, user):
    log_in_as(client, user)
    warning = client.post(f"{batch.get_absolute_url()}retry/", {"state": "done"}, follow=True)
    assert "2 rows may have acted" in warning.text
    work(phone)
    assert "Queued 2 rows again" in confirm(client, batch, warning)
    assert states(batch) == ["queued", "queued", "done", "active"]


def test_the_warning_does_not_say_that_a_declined_row_may_have_acted(batch, client, user):
    log_in_as(client, user)
    batch.rows.filter(number=2).update(state="declined")
    page = f"{batch.get_absolute_url()}retry/"
    assert "1 row may have acted" in client.get(page, {"row": [2, 3]}).text
    assert "may have acted" not in client.get(page, {"row": 2}).text


def test_confirming_twice_retries_once_even_if_the_retry_has_finished(batch, phone, client, user):
    log_in_as(client, user)
    warning = client.post(f"{batch.get_absolute_url()}retry/", {"state": "done"}, follow=True)
    confirm(client, batch, warning)
    for _ in range(4):
        work(phone)
    assert "retried already" in confirm(client, batch, warning)
    assert states(batch) == ["done"] * 4


def test_a_warning_whose_rows_have_changed_is_shown_anew(batch, reviewer):
    mine = warning_about(reviewer, batch, DONE)
    retrying.retry(reviewer, batch.pk, Q(number=2), confirmed=warning_about(reviewer, batch, Q(number=2)).shown)
    with pytest.raises(retrying.MayHaveActed) as anew:
        retrying.retry(reviewer, batch.pk, DONE, confirmed=mine.shown)
    assert (anew.value.chosen.started, states(batch)[:2]) == ([3], ["queued", "done"])


def test_a_warning_about_one_row_confirms_no_other(batch, reviewer):
    with pytest.raises(retrying.MayHaveActed):
        retrying.retry(reviewer, batch.pk, DONE, confirmed=warning_about(reviewer, batch, Q(number=3)).shown)


def test_a_row_that_is_queued_again_has_no_error(pool, reviewer):
    batch = batch_of(pool, "Ann")
    controls.cancel(reviewer, batch.pk)
    retrying.retry(reviewer, batch.pk, Q())
    assert (only_row(batch).state, only_row(batch).error) == ("queued", "")


def test_a_large_batch_is_cancelled_and_retried_a_few_rows_at_a_time(pool, reviewer, monkeypatch):
    monkeypatch.setattr(finishing, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr(retrying, "ROWS_AT_ONCE", 2)
    batch = batch_of(pool, *"abcde")
    controls.cancel(reviewer, batch.pk)
    assert states(batch) == ["cancelled"] * 5
    assert (retrying.retry(reviewer, batch.pk, Q()), states(batch)) == (5, ["queued"] * 5)


def test_a_cancel_in_the_middle_of_a_retry_stands(pool, reviewer, monkeypatch):
    batch, queue_again = batch_of(pool, *"abcde"), retrying._queue_again
    controls.cancel(reviewer, batch.pk)
    monkeypatch.setattr(retrying, "ROWS_AT_ONCE", 2)
    monkeypatch.setattr(
        retrying, "_queue_again", lambda *args: (queue_again(*args), controls.cancel(reviewer, batch.pk))[0]
    )
    assert (retrying.retry(reviewer, batch.pk, Q()), states(batch)) == (2, ["cancelled"] * 5)


def test_the_tick_finishes_a_cancel_that_was_cut_short(pool, reviewer, monkeypatch):
    batch = batch_of(pool, "Ann")
    with monkeypatch.context() as patch:
        patch.setattr(finishing, "wind_down", lambda pk: None)
        controls.cancel(reviewer, batch.pk)
    tick()
    assert states(batch) == ["cancelled"]
