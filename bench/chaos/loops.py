"""The guarantee about a program that commits twice in a loop, with a question before each commit."""

from collections.abc import Iterator

from bench.chaos.records import LOOPS, Records, grouped

PROGRAM = '''"""Tell {name} "{text}" in two parts"""


def run(name: str, text: str):
    open_app("Messages")
    find(name).tap()
    for part in (1, 2):
        message = f"{text}, part {part}"
        find(id="draft").type(message)
        commit("send", find(id="send"), recipient=find(name), text=find(id="draft"))
        expect(find(message))
'''


def a_loop_neither_repeats_nor_drops_a_commit(records: Records) -> Iterator[str]:
    """Over all of a row's attempts, on any phone. A row that is not done may have got only part of the way."""
    effects = sorted(records.journalled("effect"), key=lambda effect: effect["at"])
    by_row = grouped(({**each, "row": each["detail"].partition(", part ")[0]} for each in effects), "row")
    for row in (each for each in records.rows if each["batch"] == LOOPS):
        parts = [each["detail"][-1] for each in by_row[": ".join(row["cells"])]]
        if parts not in ([["1", "2"]] if row["state"] == "done" else [[], ["1"], ["1", "2"]]):
            yield f"the batch's row {row['cells']} is {row['state']}, and sent the parts {parts}"
