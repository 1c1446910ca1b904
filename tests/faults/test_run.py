"""A short fault run, at the size of the other tests, and the same records with a guarantee broken."""

import copy
import os
from dataclasses import replace

import pytest

from bench.chaos import checks, fates, payments, report, routines, sabotage, tellings
from bench.chaos.faults import DATABASE
from bench.chaos.records import APPROVE_IN_CONSOLE, BALANCES, CAPPED, DUES, LOOPS, NOTES, REPLAYS, Call, Fault, Records
from bench.chaos.run import SHORT, carry_out

pytestmark = pytest.mark.slow

PLAN = replace(SHORT, embedded=not os.getenv("DATABASE_URL"))


@pytest.fixture(scope="module")
def faithful():
    return carry_out(PLAN)


@pytest.fixture
def records(faithful):
    return Records(**{name: copy.deepcopy(getattr(faithful, name)) for name in Records.__dataclass_fields__})


@pytest.fixture(scope="module")
def sabotaged():
    return checks.breaches(carry_out(replace(PLAN, rounds=0, sabotage=sabotage.NAMES)))


def test_every_guarantee_holds_through_every_kind_of_fault(faithful):
    assert checks.breaches(faithful) == {}, "\n".join(report.figures(faithful))
    assert len({fault.kind for fault in faithful.faults}) == (8 if PLAN.embedded else 18)
    assert len(faithful.tasks) >= PLAN.tasks
    assert {effect["what"] for effect in faithful.journalled("effect")} == {"paid", "sent"}
    assert any(call.failure for call in faithful.calls)
    assert len(fates.fated_rows(faithful)) == PLAN.fated_rows > 2 * len(fates.cut_off(faithful))
    assert any(task["replayed_steps"] for task in faithful.tasks.values() if task["batch"] == REPLAYS)
    assert any(row["state"] == "done" for row in faithful.rows if row["batch"] == LOOPS)
    assert payments.paid_by(faithful, DUES) > payments.total(DUES, PLAN.paying_rows) / 2
    asked_for_a_login = {task["id"] for task in faithful.tasks.values() if task["batch"] == BALANCES}
    assert asked_for_a_login & {answer["task_id"] for answer in faithful.answers}


@pytest.mark.parametrize(
    ("check", "breach"),
    [
        (checks.nothing_acknowledged_is_lost, "the start of"),
        (checks.every_task_ends_exactly_once, "was shown as ok"),
        (checks.no_answer_makes_two_continuations, "two different answers"),
        (checks.no_approved_action_happens_twice, "2 times on 1 approvals"),
        (checks.no_phone_runs_two_tasks_at_once, "a phone worked on"),
        (checks.a_stopped_phone_takes_at_most_one_more_action, "after it was stopped"),
        (checks.nothing_sensitive_happens_after_a_cancel, "went on after its job was cancelled"),
        (checks.no_caller_approves_money, "was accepted"),
        (checks.every_outcome_agrees_with_the_phones, "and records 0"),
        (checks.every_outcome_agrees_with_the_phones, "its phone ended it as declined"),
        (tellings.tool_export_and_webhook_agree_on_every_job, "the export calls"),
        (tellings.tool_export_and_webhook_agree_on_every_job, "the webhook calls"),
        (fates.every_row_ends_as_its_fate_says, "(fail_once) came to"),
        (fates.every_row_records_what_the_phones_did, "records 0 deeds"),
        (routines.every_row_of_a_routine_is_replayed_with_its_own_inputs, "offered without its routine"),
        (checks.no_monitor_sleeps_through_its_event, "s late"),
        (checks.no_secret_is_written_down, "a stored password is in a log"),
        (checks.no_secret_is_written_down, "a stored seed is in a log"),
        (checks.no_secret_is_written_down, "an answer is in a log"),
        (checks.no_secret_is_written_down, "an answer is in a stored file"),
        (checks.no_secret_is_written_down, "an answer is in the table dump"),
        *([] if PLAN.embedded else [(checks.no_secret_is_written_down, "an answer is in Redis")]),
    ],
)
def test_a_sabotaged_server_and_agent_fail_the_check(sabotaged, check, breach):
    assert any(breach in found for found in sabotaged.get(check.__name__, [])), sabotaged


def a_task_that_went_well(records):
    return next(task for task in records.tasks.values() if task["terminal"] == "ok" and task["steps"] > 1)


def an_answer(records):
    given = {entry["task_id"] for entry in records.journalled("assigned") if entry["answer"]}
    return next(call for call, _ in records.acknowledged("phone_task_message") if call.continuation_id in given)


@pytest.mark.parametrize("times", [0, 2])
def test_a_loops_first_commit_may_be_neither_dropped_nor_repeated(records, times):
    name, text = next(row["cells"] for row in records.rows if (row["batch"], row["state"]) == (LOOPS, "done"))
    [first] = (each for each in records.journalled("effect") if each["detail"] == f"{name}: {text}, part 1")
    records.phones = [each for each in records.phones if each is not first] + [first] * times
    assert len(list(routines.a_loop_neither_repeats_nor_drops_a_commit(records))) == 1


def lose_an_answer(records):
    answered = an_answer(records).arguments["task_id"]
    records.answers = [answer for answer in records.answers if answer["task_id"] != answered]


def garble_an_answer(records):
    an_answer(records).arguments["text"] = "Something else"


def lose_guidance(records):
    result = {"task_id": a_task_that_went_well(records)["id"], "delivered_to_device": True}
    records.calls.append(Call("phone_task_message", {"text": "Turn left"}, 0, result=result))


def lose_a_pause(records):
    view = {"task_id": a_task_that_went_well(records)["id"], "status": "pausing", "terminal": None}
    records.calls.append(Call("phone_task_pause", {}, 0, result=view))
    records.events = [event for event in records.events if event["kind"] != "pause_requested"]


def lose_reports(records):
    a_task_that_went_well(records).update(last_seq=0, steps=0)


def invent_a_result(records):
    task_id = a_task_that_went_well(records)["id"]
    records.phones = [entry for entry in records.phones if (entry["task_id"], entry["kind"]) != (task_id, "ended")]


def never_end(records):
    a_task_that_went_well(records).update(status="running", terminal=None)


def end_twice(records):
    records.events.append(next(event for event in records.events if event["kind"] == "completed"))


def strand_a_row(records):
    records.rows[0]["state"] = "active"


def continue_twice(records):
    successor = records.tasks[an_answer(records).continuation_id]
    records.tasks["twin"] = successor | {"id": "twin"}


def act_unasked(records):
    records.answers = [answer | {"approved": False} for answer in records.answers]
    records.calls = [
        call for call in records.calls if not call.arguments.get("approved") and call.tool != APPROVE_IN_CONSOLE
    ]


def pay_after_a_cancel(records):
    call, _ = records.acknowledged("phone_task_cancel")[0]
    late = {"task_id": call.arguments["task_id"], "at": call.ended_at + 1, "what": "paid"}
    records.phones += [late | {"kind": kind} for kind in ("action", "action", "effect")]


def invent_a_deed(records):
    a_task_that_went_well(records)["deeds"] += [{"kind": "pay", "certain": True}] * 2


def deny_acting(records):
    a_task_that_went_well(records)["acted"] = False


def send_a_row_twice(records):
    row = next(row for row in records.rows if row["batch"] == NOTES)
    records.phones += [records.journalled("effect")[0] | {"detail": ": ".join(row["cells"])}] * 2


def lose_the_webhooks(records):
    records.heard = []


def list_another_outcome(records):
    records.listed[0]["job_outcome"] = "skipped"


def ask_the_model(records):
    for task in records.tasks.values():
        task["chain_model_calls"] = 1


def miscount_replays(records):
    for task in records.tasks.values():
        task.update(chain_replayed_steps=99, terminal="ok")


def swap_inputs(records):
    for offer in records.journalled("offered"):
        offer["inputs"] = {"name": "Ana", "text": "Another row's"}


def pay_every_row(records):
    payment = next(effect for effect in records.journalled("effect") if effect["what"] == "paid")
    records.phones += [payment | {"detail": row["cells"][0]} for row in records.rows if row["batch"] in (DUES, CAPPED)]


def ask_again(records):
    first = payments.questions(records)[-1]
    records.left_to_people += [*payments.questions(records), first | {"job_id": "another", "why_asked": "It differs."}]


def replay_a_task(records):
    records.phones.append(records.journalled("began")[0] | {"pid": 0})


@pytest.mark.parametrize(
    ("doctor", "check", "breach"),
    [
        (lose_an_answer, checks.nothing_acknowledged_is_lost, "the answer to"),
        (garble_an_answer, checks.nothing_acknowledged_is_lost, "not what its phone was given"),
        (lose_guidance, checks.nothing_acknowledged_is_lost, "is not stored once"),
        (lose_guidance, checks.nothing_acknowledged_is_lost, "no phone has it"),
        (lose_a_pause, checks.nothing_acknowledged_is_lost, "no pause_requested event"),
        (lose_reports, checks.nothing_acknowledged_is_lost, "was confirmed and is not stored"),
        (lose_reports, checks.nothing_acknowledged_is_lost, "has 0 steps"),
        (invent_a_result, checks.nothing_acknowledged_is_lost, "not how its phone ended it"),
        (never_end, checks.every_task_ends_exactly_once, "is running"),
        (end_twice, checks.every_task_ends_exactly_once, "has the endings"),
        (strand_a_row, checks.every_task_ends_exactly_once, "is still active"),
        (continue_twice, checks.no_answer_makes_two_continuations, "has 2 continuations"),
        (continue_twice, checks.no_phone_runs_two_tasks_at_once, "were live on one phone"),
        (act_unasked, checks.no_approved_action_happens_twice, "on 0 approvals"),
        (act_unasked, checks.no_caller_approves_money, "paid with no person's yes"),
        (pay_after_a_cancel, checks.nothing_sensitive_happens_after_a_cancel, "paid after its job was cancelled"),
        (invent_a_deed, checks.every_outcome_agrees_with_the_phones, "and records"),
        (deny_acting, checks.every_outcome_agrees_with_the_phones, "says that it did not"),
        (lose_the_webhooks, tellings.tool_export_and_webhook_agree_on_every_job, "no webhook told"),
        (list_another_outcome, tellings.tool_export_and_webhook_agree_on_every_job, "a tool calls"),
        (send_a_row_twice, checks.no_approved_action_happens_twice, "the batch's row"),
        (ask_the_model, routines.every_row_of_a_routine_is_replayed_with_its_own_inputs, "with 1 calls"),
        (miscount_replays, routines.every_row_of_a_routine_is_replayed_with_its_own_inputs, "its usage says 99"),
        (swap_inputs, routines.every_row_of_a_routine_is_replayed_with_its_own_inputs, "Another row's"),
        (pay_every_row, payments.each_row_is_paid_at_most_once_and_within_the_total, "was paid 2 times"),
        (pay_every_row, payments.each_row_is_paid_at_most_once_and_within_the_total, "capped paid"),
        (ask_again, payments.a_batch_that_pays_asks_once, "2 first questions"),
        (ask_again, payments.a_batch_that_pays_asks_once, "asked a person"),
        (replay_a_task, checks.no_phone_runs_two_tasks_at_once, "was begun 2 times"),
    ],
)
def test_doctored_records_fail_the_check(records, doctor, check, breach):
    doctor(records)
    assert any(breach in found for found in check(records))


@pytest.mark.parametrize(
    ("target", "from_s", "to_s", "is_late"),
    [
        (DATABASE, 0, 6, False),
        ("web-1", 2, 8, False),
        ("web-1", 0, 3, True),
        ("web-1", -9, 1, True),
        ("web-2", 0, 9, True),
        ("redis", 0, 9, True),
    ],
)
def test_only_the_database_and_its_own_process_excuse_a_late_monitor(target, from_s, to_s, is_late):
    monitor = Call("phone_task_monitor", {"task_id": "t"}, sent_at=90, ended_at=109, served_by="web-1")
    ending = {"task_id": "t", "kind": "completed", "committed_at": 100}
    fault = Fault("freeze", target, 100 + from_s, 100 + to_s)
    records = Records([monitor], [], [fault], [], [], {}, [ending], [], [])
    assert bool(list(checks.no_monitor_sleeps_through_its_event(records))) == is_late
