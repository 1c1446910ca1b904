"""A routine's commits, approved once for a batch or a schedule."""

import io
from datetime import timedelta
from decimal import Decimal
from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from devices.routines.errors import Unsure
from tasks import lifecycle, restoring
from tasks.batches import controls, following, schedules
from tasks.batches.approval import offer, sums
from tasks.batches.creating import create_preview, sheet_of
from tasks.lifecycle import Answer, BadInput
from tasks.models import Attempt, Batch, Handoff, Payment, RecentCommit, Schedule
from tests.support.batches import ask, live_task, retry_anyway, sheet_for, states, tick, work
from tests.support.cast import PASSWORD, Phone, log_in_as, make_user
from tests.support.dumps import APP
from tests.support.paying import (
    ROWS,
    SOURCE,
    TERMS,
    carry_out,
    is_open,
    pay_the_first,
    paying_batch,
    routine,
    spent,
    stop,
)
from tests.support.racing import race
from tests.support.routines import written
from tests.support.second_factor import code_from, set_up_an_app


@pytest.fixture
def phone(pool):
    return Phone(pool).connect(can_replay=True)


@pytest.fixture
def started(pool, phone, user, reviewer):
    """Makes a batch whose first row has been paid, and whose second is on the phone."""

    def started(**changes):
        batch = paying_batch(pool, user, **changes)
        pay_the_first(phone, reviewer)
        return batch

    return started


def why(task_id):
    assert is_open(task_id)
    return Attempt.objects.get(task_id=task_id).why_asked


def test_one_row_runs_until_its_yes_starts_the_rest(pool, phone, user, reviewer):
    other, batch = Phone(pool, "Other").connect(can_replay=True), paying_batch(pool, user)
    tick()
    assert sorted(states(batch)) == ["active", "queued", "queued"]
    first = phone if phone.task else other
    asked = ask(first, guarded=stop("Ann", "€10.00"))
    assert "A yes also starts the rest" in why(asked)
    assert states(batch).count("queued") == 2
    lifecycle.answer_handoff(reviewer, asked, Answer(approved=True))
    carry_out(first)
    for each in (phone, other):
        inputs = each.task.inputs
        assert not is_open(ask(each, guarded=stop(inputs["payee"], f"€{inputs['amount']}")))
        carry_out(each)
    assert (states(batch), spent(batch)) == (["done"] * 3, 60)
    assert batch.rows.get(number=4).approved_by == ["reviewer (in advance)"]


@pytest.mark.parametrize(("shown", "approved"), [("€10.00", False), ("€11.00", True)])
def test_neither_a_no_nor_a_yes_to_something_else_starts_the_rest(pool, phone, user, reviewer, shown, approved):
    paying_batch(pool, user)
    tick()
    lifecycle.answer_handoff(reviewer, ask(phone, guarded=stop("Ann", shown)), Answer(approved=approved))
    work(phone)
    tick()
    assert "first of its kind" in why(ask(phone, guarded=stop("Ben", "€20.00")))


@pytest.mark.parametrize(
    ("guarded", "reason"),
    [
        (stop("Ben", "€200.00"), "the amount is 200.00 EUR, not 20.00 EUR"),
        (stop("Ben", "€2.00"), "not 20.00 EUR"),
        (stop("Ben", "$20.00"), "is not in EUR"),
        (stop("Ben", "20.00"), "shows no currency"),
        (stop("Ben", "-€20.00"), "not a sum that can be paid"),
        (stop("Ben", None), "not just a number"),
        (stop("Ben Okri", "€20.00"), "the recipient is 'Ben Okri'"),
        (stop(None, "€20.00"), "could not tell the recipient"),
        (stop("Ben", "€20.00", is_helped=True), "a model or a person"),
        (stop("Ben", "€20.00", kind="transfer"), "not a pay or delete"),
        (stop("Ben", "€20.00", kind="delete", verdict="pay"), "the guard calls it 'pay'"),
        (stop("Ben", "€20.00") | {"commit": None}, "not one of the routine's commits"),
        (stop("Ben", "€20.00") | {"app": "other"}, "the app is 'other'"),
        (stop("Ben", "€20.00", place="elsewhere"), "first of its kind"),
        (stop("Ben", "€20.00", line=9), "first of its kind"),
    ],
)
def test_whatever_differs_asks_a_person_and_spends_nothing(started, phone, guarded, reason):
    batch = started(approve=["pay", "delete"])
    assert reason in why(ask(phone, guarded=guarded))
    assert spent(batch) == 10


def test_a_models_part_in_the_row_asks(started, phone):
    started()
    assert "a model or a person" in why(ask(phone, guarded=stop("Ben", "€20.00"), model_calls=1))


@pytest.mark.parametrize(("shown", "asks"), [("€25.00", False), ("€0.01", False), ("€25.01", True)])
def test_a_sum_that_the_sheet_does_not_know_has_a_ceiling(started, phone, shown, asks):
    started(approve_amount="", approve_at_most=25)
    assert is_open(ask(phone, guarded=stop("Ben", shown))) == asks


def test_an_unknown_outcome_stays_spent_and_its_retry_asks(started, phone, reviewer):
    batch = started(approve_total="59.99")
    ask(phone, guarded=stop("Ben", "€20.00"))
    work(phone, "agent_error", lost_track=True)
    tick()
    over = ask(phone, guarded=stop("Cleo", "€30.00"))
    assert "only 29.99 EUR of the total is left" in why(over)
    lifecycle.answer_handoff(reviewer, over, Answer(approved=False))
    work(phone)
    retry_anyway(reviewer, batch, Q(number=3))
    tick()
    assert "answered before" in why(ask(phone, guarded=stop("Ben", "€20.00")))


@pytest.mark.parametrize(
    ("answer", "total"), [(Answer(approved=True), 310), (Answer(kind="by_hand"), 310), (Answer(approved=False), 10)]
)
def test_what_a_person_lets_through_counts_once(started, phone, reviewer, answer, total):
    batch, asked = started(), ask(phone, guarded=stop("Ben", "€300.00"))
    for _ in range(2):
        lifecycle.answer_handoff(reviewer, asked, answer)
    assert spent(batch) == total


def test_a_loops_commits_are_each_held_to_it(pool, phone, user):
    paying_batch(pool, user, terms={"approve": ["delete"], "approve_app": APP})
    tick()
    for record, asks in (("May", False), ("June", False), ("May", True)):
        assert is_open(ask(phone, guarded=stop(record, None, "delete"))) == asks


def test_a_withdrawal_holds_at_once_and_the_page_tells_both_roles(started, pool, phone, user, client):
    batch = started()
    log_in_as(client, make_user("viewer", pool, role="reviewer"))
    page = client.get(batch.get_absolute_url()).text
    assert "10.00 EUR spent</strong>, 90.00 EUR left" in page
    assert "Withdraw" not in page
    assert client.post(f"{batch.get_absolute_url()}withdraw-approval/").status_code == 403
    log_in_as(client, user)
    client.post(f"{batch.get_absolute_url()}withdraw-approval/")
    assert "withdrawn by reviewer" in why(ask(phone, guarded=stop("Ben", "€20.00")))


def test_a_restore_withdraws_it(started):
    batch = started()
    restoring.hold_everything()
    batch.refresh_from_db()
    assert "restore" in batch.withdrawn_by


@pytest.mark.parametrize(("allowed", "days", "asks"), [(False, 0, True), (True, 0, False), (False, 7, False)])
def test_a_repeat_asks_unless_it_is_allowed_or_old(started, phone, allowed, days, asks):
    started(rows="payee,amount\nAnn,10.00\nAnn,10", allow_repeats=allowed)
    RecentCommit.objects.update(at=timezone.now() - timedelta(days=days))
    assert is_open(ask(phone, guarded=stop("Ann", "€10.00"))) == asks


def test_a_job_outside_any_batch_makes_a_row_a_repeat(pool, phone, user, reviewer):
    phone.running(reviewer, routine_version_id=routine(pool).pk, inputs={"payee": "Ann", "amount": "10"})
    phone.step(deed={"kind": "save"})
    phone.finish()
    paying_batch(pool, user)
    tick()
    assert "last seven days" in why(ask(phone, guarded=stop("Ann", "€10.00")))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"approve": ["order"]}, "The routine has no such commit"),
        ({"approve_total": None, "approve_currency": ""}, "also needs: a currency, a total"),
        ({"approve_currency": "EUX"}, "not a currency"),
        ({"approve_amount": ""}, "also needs: each row's amount"),
        ({"approve_at_most": 5}, "one of two"),
        ({"approve_total": "-1"}, "not a sum that can be paid"),
        ({"approve_total": "1,000"}, "decimal number"),
        ({"approve_total": "1.005"}, "more decimals"),
        ({"approve_recipient": ""}, "also needs: the recipient"),
        ({"approve": ["delete"]}, "no payment"),
        ({"rows": "payee,amount\nAnn,$10.00"}, "Row 2.*not in EUR"),
        ({"approve_amount": "{payee}"}, "Row 2.*not just a number"),
        ({"source": SOURCE.replace('amount=find(id="total"), ', "")}, "line 5 must read its amount"),
    ],
)
def test_loose_terms_are_refused(pool, user, change, complaint):
    with pytest.raises(BadInput, match=complaint):
        paying_batch(pool, user, **change)


def test_a_column_is_read_in_its_own_notation(started, phone):
    started(rows="payee;amount\nAnn;10,00\nBen;1.200", approve_total=2000)
    assert not is_open(ask(phone, guarded=stop("Ben", "€1,200.00")))


@pytest.mark.parametrize(
    ("text", "currency", "worth"),
    [
        ("1.234,50 €", "EUR", "1234.5"), ("€1.234", "EUR", "1234"), ("EUR 5", "EUR", "5"), ("$5", "CAD", "5"),
        ("US$5", "USD", "5"), ("5 kr.", "DKK", "5"), ("¥1,000", "JPY", "1000"), ("CA$5", "USD", None),
        ("£5", "EUR", None), ("5 USD", "EUR", None), ("KWD 1.234", "KWD", None), ("€0.00", "EUR", None),
    ],
)  # fmt: skip
def test_a_sum_on_the_screen_is_read_only_in_its_currency(text, currency, worth):
    if worth:
        assert sums.on_screen(text, currency).value == Decimal(worth)
    else:
        with pytest.raises(Unsure):
            sums.on_screen(text, currency)


# Schedules


@pytest.fixture
def nightly(pool, phone, user, reviewer):
    """One whose first run has been paid."""
    version = routine(pool)
    schedule = Schedule(name="Dues", pool=pool, author=user, cron="0 3 * * *", repeat_sheet=True, **TERMS)
    schedule.routine_version, schedule.prompt, schedule.approve_total = version, version.prompt, 10
    schedules.save_schedule(schedule, sheet_for(schedule, "payee,amount\nAnn,10.00"))
    fire()
    pay_the_first(phone, reviewer)
    return schedule


def fire():
    Schedule.objects.update(next_run_at=timezone.now())
    tick()


def test_each_run_has_the_total_anew_and_needs_no_second_first_yes(nightly, phone):
    fire()
    assert not is_open(ask(phone, guarded=stop("Ann", "€10.00")))


@pytest.mark.parametrize("change", ["sheet", "program", "withdrawal"])
def test_a_run_asks_again_after_a_change(nightly, pool, phone, reviewer, change):
    if change == "sheet":
        schedules.give_sheet(nightly.pk, sheet_for(nightly, "payee,amount\nAnn,10.00"))
    elif change == "program":
        written(pool, SOURCE + "    press('home')\n", "Dues")
    else:
        controls.withdraw_approval(reviewer, Batch.objects.get().pk)
    fire()
    reason = "the routine has changed" if change == "program" else "first of its kind"
    assert reason in why(ask(phone, guarded=stop("Ann", "€10.00")))


# The offer


@pytest.fixture
def unapproved(pool, phone, user):
    """The question of the first row of a batch that approves nothing."""
    paying_batch(pool, user, terms={})
    tick()
    return ask(phone, guarded=stop("Ann", "€10.00"))


def accept(client, task_id, **changes):
    return client.post(f"/handoffs/{task_id}/approve-the-rest/", TERMS | changes, headers={"HX-Request": "true"})


@pytest.mark.parametrize("heading", ["", "sum {net}"])
def test_the_offer_suggests_no_column_that_a_template_cannot_name(pool, phone, user, reviewer, heading):
    paying_batch(pool, user, f"{heading},payee,amount\n10,Ann,10.00\n11,Ben,20.00", terms={})
    tick()
    asked = lifecycle.read_task(reviewer, ask(phone, guarded=stop("Ann", "€10.00")))
    suggested = offer.suggested_terms(offer.case_on_offer(reviewer, asked))
    assert (suggested["approve_amount"], suggested["approve_total"]) == ("{amount}", 30)


def test_the_offer_suggests_terms_and_taking_it_approves_this_row_and_the_rest(
    unapproved, phone, client, user, reviewer
):
    suggested = offer.suggested_terms(offer.case_on_offer(reviewer, lifecycle.read_task(reviewer, unapproved)))
    assert suggested == TERMS | {"approve_total": 60, "approve_at_most": None}
    log_in_as(client, user)
    assert "HX-Redirect" in accept(client, unapproved).headers
    assert "Nothing was approved" in accept(client, unapproved, approve_total=999).text
    carry_out(phone)
    assert not is_open(ask(phone, guarded=stop("Ben", "€20.00")))
    assert (spent(batch := Batch.objects.get()), batch.approve_total) == (30, 100)


def test_terms_that_do_not_cover_the_row_approve_nothing(unapproved, client, user):
    log_in_as(client, user)
    assert "only 5.00 EUR of the total is left" in accept(client, unapproved, approve_total=5).text
    assert (is_open(unapproved), Batch.objects.get().approve) == (True, [])


def test_a_reviewer_has_no_offer(unapproved, pool, client):
    viewer = make_user("viewer", pool, role="reviewer")
    log_in_as(client, viewer)
    assert "whole batch" not in client.get(f"/handoffs/{unapproved}/").text
    assert "Only an operator" in accept(client, unapproved).text
    assert is_open(unapproved)


def test_a_text_is_suggested_with_its_columns():
    assert (
        offer._as_template("Hi Ann {1}, order 41", {"name": "Ann", "n": "4", "no": "41"})
        == "Hi {name} {{1}}, order {no}"
    )


# The second factor


@pytest.fixture
def seed(transactional_db, client, user):
    """Of a user who is logged in, and has not given their second factor again."""
    client.post("/login/", {"username": user.username, "password": PASSWORD})
    return set_up_an_app(client)[0]


def test_no_way_to_approve_money_goes_round_the_second_factor(unapproved, pool, client, user, seed, tmp_path):
    batch = Batch.objects.get()
    plan = Batch(
        name="Draft", pool=pool, author=user, routine_version=batch.routine_version, prompt=batch.prompt, **TERMS
    )
    draft = create_preview(plan, sheet_of(batch))
    schedule = TERMS | {"name": "Nightly", "pool": pool.pk, "routine": batch.routine_version.routine_id, "pasted": ROWS}
    schedule |= {
        "cron": "0 3 * * *",
        "time_zone": "UTC",
        "timeout_s": 9,
        "wait_minutes": 9,
        "finish_hours": 9,
        "max_retries": 1,
    }

    def try_each_way():
        accept(client, unapproved)
        client.post(f"{draft.get_absolute_url()}start/")
        client.post("/schedules/new/", schedule)
        return [not is_open(unapproved), Batch.objects.get(pk=draft.pk).state == "running", Schedule.objects.exists()]

    assert try_each_way() == [False] * 3
    (rows := tmp_path / "rows.csv").write_text(ROWS)
    with pytest.raises(CommandError, match="second factor"):
        call_command(
            "createbatch",
            "Dues",
            "--routine",
            "Dues",
            "--rows",
            rows,
            "--approve",
            "pay",
            "--user",
            "reviewer",
            stdout=io.StringIO(),
        )
    client.post(reverse("mfa_reauthenticate"), {"code": code_from(seed, 1)})
    assert try_each_way() == [True] * 3


# Races


def ask_at_once(phones):
    """Each phone stops at its row's payment, and workers race to decide. Each worker needs a connection of the pool."""
    jobs = [live_task(each).job_id for each in phones]
    for each in phones:
        inputs = each.start().inputs
        each.ask(guarded=stop(inputs["payee"], f"€{inputs['amount']}"))

    def work_through(share):
        for job in share:
            following.follow(job)

    race(*(partial(work_through, jobs[first::6]) for first in range(6)))


def test_twenty_phones_at_once_never_pass_the_total(transactional_db, pool, phone, user, reviewer):
    rows = "payee,amount\nAnn,10.00\n" + "".join(f"Payee {number},0.10\n" for number in range(20))
    batch = paying_batch(pool, user, rows, approve_total="10.70")
    pay_the_first(phone, reviewer)
    phones = [phone, *(Phone(pool, f"Phone {number}").connect(can_replay=True) for number in range(19))]
    tick()
    ask_at_once(phones)
    assert (Handoff.objects.filter(state="answered").count(), Payment.objects.count()) == (8, 8)
    assert spent(batch) == Decimal("10.70")


def test_two_batches_of_one_sheet_pay_a_row_once(transactional_db, pool, user, reviewer):
    phones = []
    for number in range(6):
        phones.append(Phone(pool, f"Phone {number}").connect(can_replay=True))
        paying_batch(pool, user, f"payee,amount\nFirst {number},10.00\nBen,20.00")
        pay_the_first(phones[-1], reviewer, f"First {number}")
    ask_at_once(phones)
    assert Payment.objects.filter(amount=20).count() == 1
