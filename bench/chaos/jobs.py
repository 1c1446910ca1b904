"""The guarantees about whole jobs: their cancel, their money and their outcome."""

from collections.abc import Iterator

from bench.chaos.records import APPROVE_IN_CONSOLE, CAPPED, DUES, Records, grouped

MONEY = ("pay", "transfer", "order", "blind")


def nothing_sensitive_happens_after_a_cancel(records: Records) -> Iterator[str]:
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


def no_caller_approves_money(records: Records) -> Iterator[str]:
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


def every_outcome_agrees_with_the_phones(records: Records) -> Iterator[str]:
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
