"""The guarantee about a batch that runs on a routine."""

from collections.abc import Iterator

from bench.chaos.records import REPLAYS, Records, grouped


def every_row_of_a_routine_is_replayed_with_its_own_inputs(records: Records) -> Iterator[str]:
    """Whatever befalls it, and on whichever phone it is tried again.

    The screens never differ, so no model is due, unless the phone was killed between two tasks and has lost its screen.
    """
    begun = records.by_chain("began")
    offers = grouped(records.journalled("offered"), "task_id")
    tasks = [task for task in records.tasks.values() if task["batch"] == REPLAYS]
    for chain, own in grouped(tasks, "chain_id").items():
        for task in own:
            for offer in offers[task["id"]]:
                inputs = offer["inputs"]
                if not offer["routine"] or task["prompt"] != f'Send "{inputs.get("text")}" to {inputs.get("name")}':
                    yield f"{task['id']} was offered without its routine, or with the inputs {inputs}"
        last, steps = own[-1], sum(task["steps"] for task in own)
        replayed = sum(task["replayed_steps"] for task in own)
        was_killed = len({entry["pid"] for entry in begun[chain]}) > 1
        if (last["chain_model_calls"] or replayed != steps) and not was_killed:
            yield f"the chain of {chain} replayed {replayed} of {steps} steps, with {last['chain_model_calls']} calls"
        if last["terminal"] == "ok" and last["chain_replayed_steps"] != replayed:
            yield f"the chain of {chain} replayed {replayed} steps, and its usage says {last['chain_replayed_steps']}"
