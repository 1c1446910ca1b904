"""The guarantees about batches that run on a routine."""

from collections.abc import Iterator

from bench.chaos.records import LOOPS, REPLAYS, Records, grouped

# It commits twice, with a question before each commit.
LOOP = '''"""Tell {name} "{text}" in two parts"""


def run(name: str, text: str):
    open_app("Messages")
    find(name).tap()
    for part in (1, 2):
        message = f"{text}, part {part}"
        find(id="draft").type(message)
        commit("send", find(id="send"), recipient=find(name), text=find(id="draft"))
        expect(find(message))
'''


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


def a_loop_neither_repeats_nor_drops_a_commit(records: Records) -> Iterator[str]:
    """Over all of a row's attempts, on any phone. A row that is not done may have got only part of the way."""
    effects = sorted(records.journalled("effect"), key=lambda effect: effect["at"])
    by_row = grouped(({**each, "row": each["detail"].partition(", part ")[0]} for each in effects), "row")
    for row in (each for each in records.rows if each["batch"] == LOOPS):
        parts = [each["detail"][-1] for each in by_row[": ".join(row["cells"])]]
        if parts not in ([["1", "2"]] if row["state"] == "done" else [[], ["1"], ["1", "2"]]):
            yield f"the batch's row {row['cells']} is {row['state']}, and sent the parts {parts}"
