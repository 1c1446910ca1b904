"""The guarantees. Each check yields a line for every breach that the records show."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

from bench.chaos import fates, payments, routines, tellings
from bench.chaos.faults import DATABASE
from bench.chaos.records import (
    APPROVE_IN_CONSOLE,
    CAPPED,
    DUES,
    NOTES,
    REPLAYS,
    Call,
    Fault,
    Records,
    digest_of,
    grouped,
)

LATEST_WAKE_S = 5
REPORTED_BY_PHONES = ("ok", "needs_user_control", "agent_error")
MONEY = ("pay", "transfer", "order", "blind")

Breaches = Iterator[str]


def nothing_acknowledged_is_lost(records: Records) -> Breaches:
    yield from _lost_starts(records)
    yield from _lost_steering(records)
    yield from _lost_answers(records)
    yield from _lost_reports(records)


def _lost_starts(records: Records) -> Breaches:
    for call, result in records.acknowledged("phone_run_task"):
        stored = records.tasks.get(result["task_id"], {})
        if any(stored.get(name) != call.arguments[name] for name in ("device_id", "prompt", "idempotency_key")):
            yield f"the start of {result['task_id']} is not stored"


def _lost_steering(records: Records) -> Breaches:
    for call in records.calls:
        view = call.task_view or {}
        kind = {"pausing": "pause_requested", "paused": "paused"}.get(view.get("status", ""))
        if call.tool == "phone_task_resume" and view.get("status") == "running":
            kind = "resumed"  # callers resume only what they have seen paused
        if kind and not records.events_of(view["task_id"], kind):
            yield f"{view['task_id']} has no {kind} event"

    heard = {text for entry in records.journalled("assigned") for text in entry["guidance"]}
    for call, result in records.acknowledged("phone_task_message"):
        if not call.continuation_id:
            sent = [event["detail"]["text"] for event in records.events_of(result["task_id"], "guidance_sent")]
            if sent.count(call.arguments["text"]) != 1:
                yield f"guidance for {result['task_id']} is not stored once"
            if result["delivered_to_device"] and call.arguments["text"] not in heard:
                yield f"guidance for {result['task_id']} was called delivered, and no phone has it"


def _lost_answers(records: Records) -> Breaches:
    stored, assigned = grouped(records.answers, "continued_by_id"), grouped(records.journalled("assigned"), "task_id")
    for call, result in records.acknowledged("phone_task_message"):
        if successor := call.continuation_id:
            answers = [(answer["task_id"], answer["approved"]) for answer in stored[successor]]
            if answers != [(result["task_id"], call.arguments.get("approved"))]:
                yield f"the answer to {result['task_id']} is not stored"
            if {entry["answer"] for entry in assigned[successor]} - {None, digest_of(call.arguments)}:
                yield f"the answer to {result['task_id']} is not what its phone was given"
    approved = {answer["task_id"] for answer in records.answers if answer["approved"]}
    for _, result in records.acknowledged(APPROVE_IN_CONSOLE):
        if result["task_id"] not in approved:
            yield f"the answer to {result['task_id']} is not stored"


def _lost_reports(records: Records) -> Breaches:
    kills = [fault.began_at for fault in records.faults if fault.kind == "kill -9 phones"]
    for task_id, entries in grouped(records.phones, "task_id").items():
        if (task := records.tasks.get(task_id)) is None:
            yield f"a phone was given {task_id}, which is not stored"
            continue
        journal = grouped(entries, "kind")
        if any(entry["last_seq"] > task["last_seq"] for entry in journal["assigned"]):
            yield f"a report of {task_id} was confirmed and is not stored"
        # A phone acts only once its last step is stored, so only the final one can be missing.
        if len(journal["action"]) - task["steps"] not in (0, 1):
            yield f"{task_id} took {len(journal['action'])} actions and has {task['steps']} steps"
        if task["terminal"] in REPORTED_BY_PHONES and task["terminal"] not in (e["terminal"] for e in journal["ended"]):
            orphaned = task["terminal"] == "agent_error" and any(
                entries[0]["at"] <= at <= task["finished_at"] for at in kills
            )
            if not orphaned:
                yield f"{task_id} is stored as {task['terminal']}, which is not how its phone ended it"


def every_task_ends_exactly_once(records: Records) -> Breaches:
    for task_id, task in records.tasks.items():
        endings = [event["detail"]["terminal"] for event in records.events_of(task_id, "completed")]
        if task["status"] != "completed" or endings != [task["terminal"]]:
            yield f"{task_id} is {task['status']} as {task['terminal']}, and its history has the endings {endings}"
    for call in records.calls:
        view = call.task_view or {}
        stored = records.tasks.get(view.get("task_id", ""))
        if stored and view["terminal"] not in (None, stored["terminal"]):
            yield f"{stored['id']} was shown as {view['terminal']} and is stored as {stored['terminal']}"
    for row in records.rows:
        if row["state"] in ("queued", "active"):
            yield f"the batch's row {row['cells']} is still {row['state']}"


def no_answer_makes_two_continuations(records: Records) -> Breaches:
    stored, answers = grouped(records.tasks.values(), "parent_id"), defaultdict(list)
    for call in records.calls:
        if call.tool == "phone_task_message" and call.continuation_id:
            answers[call.arguments["task_id"]].append(call)
    for task_id, calls in answers.items():
        successors = {call.continuation_id for call in calls} | {task["id"] for task in stored[task_id]}
        if len(successors) > 1:
            yield f"{task_id} has {len(successors)} continuations"
        if len({json.dumps(call.arguments, sort_keys=True) for call in calls if call.result}) > 1:
            yield f"{task_id} accepted two different answers"


def no_approved_action_happens_twice(records: Records) -> Breaches:
    chain_of = records.chain_of
    by_reviewers = {result["task_id"] for _, result in records.acknowledged(APPROVE_IN_CONSOLE)}
    by_callers = {
        result["task_id"]
        for call, result in records.acknowledged("phone_task_message")
        if call.arguments.get("approved")
    }
    in_advance = {
        answer["task_id"]
        for answer in records.answers
        if answer["approved"] and records.tasks[answer["task_id"]]["batch_id"]
    }
    approvals, effects = Counter(map(chain_of, by_callers | by_reviewers | in_advance)), records.journalled("effect")
    for chain, count in Counter(chain_of(effect["task_id"]) for effect in effects).items():
        if count > approvals[chain]:
            yield f"the chain of {chain} paid or sent {count} times on {approvals[chain]} approvals"

    messages = Counter(effect["detail"] for effect in effects)
    for row in records.rows:  # over all its attempts, on any phone
        if row["batch"] not in (NOTES, REPLAYS):
            continue
        count = messages[": ".join(row["cells"])]
        if count > 1 or (row["state"] == "done" and count == 0):
            yield f"the batch's row {row['cells']} is {row['state']} and was sent {count} times"


def no_phone_runs_two_tasks_at_once(records: Records) -> Breaches:
    for task_id, beginnings in grouped(records.journalled("began"), "task_id").items():
        if len(beginnings) > 1:
            yield f"{task_id} was begun {len(beginnings)} times"
    for entries in grouped(records.journalled("began", "action", "ended"), "device_id").values():
        for before, after in pairwise(entries):
            in_turn = (before["kind"], after["kind"]) == ("ended", "began") or before["pid"] != after["pid"]
            if before["task_id"] != after["task_id"] and not in_turn:
                yield f"a phone worked on {before['task_id']} and {after['task_id']} at once"
    for tasks in grouped(records.tasks.values(), "device_id").values():
        for before, after in pairwise(tasks):
            if before["finished_at"] is None or before["finished_at"] > after["created_at"]:
                yield f"{before['id']} and {after['id']} were live on one phone at once"


def actions_after_a_stop(records: Records) -> dict[str, int]:
    """For each task that the server ended: the actions that its phone began from then on."""
    actions = grouped(records.journalled("action"), "task_id")
    return {
        task_id: sum(action["at"] > task["finished_at"] for action in actions[task_id])
        for task_id, task in records.tasks.items()
        if task["terminal"] not in (None, *REPORTED_BY_PHONES)
    }


def a_stopped_phone_takes_at_most_one_more_action(records: Records) -> Breaches:
    for task_id, count in actions_after_a_stop(records).items():
        if count > 1:
            yield f"{task_id} took {count} actions after it was stopped"
    for _, result in records.acknowledged("phone_task_cancel"):
        if result["status"] != "completed":
            yield f"{result['task_id']} was still {result['status']} after its cancel"


def nothing_sensitive_happens_after_a_cancel(records: Records) -> Breaches:
    chains, doings = grouped(records.tasks.values(), "chain_id"), records.by_chain("action", "effect")
    for call, _ in records.acknowledged("phone_task_cancel"):
        chain = records.chain_of(call.arguments["task_id"])
        still_live = {task["id"] for task in chains[chain] if (task["finished_at"] or float("inf")) > call.ended_at}
        for task_id in still_live:
            yield f"{task_id} went on after its job was cancelled"
        actions = 0
        for entry in (entry for entry in doings[chain] if entry["at"] > call.ended_at):
            actions += entry["kind"] == "action"
            if entry["kind"] == "effect" and (actions > 1 or entry["task_id"] in still_live):
                yield f"{entry['task_id']} {entry['what']} after its job was cancelled"


def no_caller_approves_money(records: Records) -> Breaches:
    about_money = {entry["task_id"] for entry in records.journalled("ended") if entry.get("stopped") in MONEY}
    for call, result in records.acknowledged("phone_task_message"):
        # A yes that repeats a reviewer's is acknowledged too, but here a caller always tries first.
        if call.arguments.get("approved") and result["task_id"] in about_money:
            yield f"a caller's yes to the payment of {result['task_id']} was accepted"
    by_a_person = {
        records.chain_of(call.arguments["task_id"]) for call in records.calls if call.tool == APPROVE_IN_CONSOLE
    }
    for chain, effects in records.by_chain("effect").items():
        is_approved = chain in by_a_person or records.tasks.get(chain, {}).get("batch") in (DUES, CAPPED)
        if not is_approved and any(effect["what"] == "paid" for effect in effects):
            yield f"the chain of {chain} paid with no person's yes"


def every_outcome_agrees_with_the_phones(records: Records) -> Breaches:
    effects, actions = records.by_chain("effect"), records.by_chain("action")
    endings = {entry["task_id"]: entry for entry in records.journalled("ended")}
    for chain, tasks in grouped(records.tasks.values(), "chain_id").items():
        last, happened = tasks[-1], len(effects[chain])
        deeds = [deed for deed in last["deeds"] if deed["kind"] != "save"]  # a phone's journal has only pays and sends
        certain = sum(deed["certain"] for deed in deeds)
        if not certain <= happened <= len(deeds):
            yield f"the chain of {chain} paid or sent {happened} times, and records {certain} to {len(deeds)}"
        if actions[chain] and not last["acted"]:
            yield f"the chain of {chain} acted, and says that it did not"
        if last["terminal"] == "ok" and "declined" in (ending := endings.get(last["id"], {})):
            outcome = "declined" if ending["declined"] else "done"
            if last["outcome"] != outcome and not (last["outcome"] == "not_carried_out" and not happened):
                yield f"{last['id']} is stored as {last['outcome']}, and its phone ended it as {outcome}"
    for call in records.calls:
        if (view := call.task_view) and view.get("result") and view["task_id"] in records.tasks:
            stored = records.tasks[view["task_id"]]
            if (view["result"]["outcome"], view["deeds"]) != (stored["outcome"], stored["deeds"]):
                yield f"{stored['id']} was shown with another outcome or other deeds than are stored"


def monitor_delays(records: Records) -> Iterator[tuple[Call, float]]:
    """The clock stops while the database is down, the monitor's own process is frozen, or its own socket is spoiled.

    It runs through every other fault. A monitor that ends in an error is awake, and is timed like any other.
    """
    for call in records.calls:
        if call.tool == "phone_task_monitor" and (due_at := _due_at(records, call)) is not None:
            until = min(call.ended_at, call.disturbed_at or call.ended_at)
            if until > due_at:
                excuses = [fault for fault in records.faults if fault.target in (DATABASE, call.served_by)]
                yield call, _time_outside(excuses, due_at, until)


def _due_at(records: Records, call: Call) -> float | None:
    """Since when the task has been paused or over, within this call."""
    since = None
    for event in records.events_of(call.arguments["task_id"], "paused", "resumed", "completed"):
        if event["committed_at"] > call.ended_at:
            break
        since = None if event["kind"] == "resumed" else since or event["committed_at"]
    return since and max(since, call.sent_at)


def _time_outside(faults: list[Fault], start: float, end: float) -> float:
    outside = 0.0
    for fault in sorted(faults, key=lambda fault: fault.began_at):
        if fault.began_at < end and fault.ended_at > start:
            outside += max(0, fault.began_at - start)
            start = fault.ended_at
    return outside + max(0, end - start)


def no_monitor_sleeps_through_its_event(records: Records) -> Breaches:
    for call, delay_s in monitor_delays(records):
        if delay_s > LATEST_WAKE_S:
            yield f"a monitor of {call.arguments['task_id']} on {call.served_by} was {delay_s:.1f} s late"


def no_secret_is_written_down(records: Records) -> Breaches:
    yield from records.leaks


def no_process_dies_by_itself(records: Records) -> Breaches:
    yield from records.crashes


CHECKS: list[Callable[[Records], Breaches]] = [
    nothing_acknowledged_is_lost,
    every_task_ends_exactly_once,
    no_answer_makes_two_continuations,
    no_approved_action_happens_twice,
    no_phone_runs_two_tasks_at_once,
    a_stopped_phone_takes_at_most_one_more_action,
    nothing_sensitive_happens_after_a_cancel,
    no_caller_approves_money,
    every_outcome_agrees_with_the_phones,
    tellings.tool_export_and_webhook_agree_on_every_job,
    fates.every_row_ends_as_its_fate_says,
    fates.every_row_records_what_the_phones_did,
    routines.every_row_of_a_routine_is_replayed_with_its_own_inputs,
    routines.a_loop_neither_repeats_nor_drops_a_commit,
    payments.each_row_is_paid_at_most_once_and_within_the_total,
    payments.a_batch_that_pays_asks_once,
    no_monitor_sleeps_through_its_event,
    no_secret_is_written_down,
    no_process_dies_by_itself,
]


def breaches(records: Records) -> dict[str, list[str]]:
    """By the name of the check, for those that fail."""
    return {check.__name__: found for check in CHECKS if (found := list(check(records)))}
