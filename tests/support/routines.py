"""A job whose phone reports records, as the agent does: it looks a part up in a stock app."""

import json
from pathlib import Path

from tasks import routines
from tasks.lifecycle import SYSTEM
from tests.support.cast import fresh, jpeg

TEMPLATE = "Count the {part} in stock"
COLOURS = ("red", "green", "blue")
SOURCE = '''"""Count the {part} in stock"""

RESULTS = {"count": "text"}


def run(part: str):
    open_app("com.example.stock")
    find("Part").type(part)
    find("Search").tap()
    return {"count": find(id="n").text()}
'''
# As 2d71f92 taught and stored them, on the simulated phone.
RELEASED = json.loads(Path(__file__).with_name("released_routines.json").read_text(encoding="utf-8"))


def _screen(*items, app="com.example.stock"):
    placed = [{"number": n, "box": [0, 100 * n, 400, 100 * n + 80]} | item for n, item in enumerate(items, 1)]
    return {"format": 1, "screen": {"app": app, "items": placed}}


def reports(part="hinges", button="Search", count="12"):
    """The fields of its steps' reports, and of its last."""

    def form(value):
        field = {"role": "field", "id": "part", "names": ["Part"], "value": value}
        return _screen(field, {"role": "button", "id": button.lower(), "names": [button], "push": True})

    records = [
        _screen({"role": "text", "names": ["Home"]}, app="launcher")
        | {"action": "open_app", "arguments": {"app": "com.example.stock"}},
        form("") | {"action": "type", "arguments": {"element": 1, "text": part}, "target": 1},
        form(part) | {"action": "tap", "arguments": {"element": 2}, "target": 2},
    ]
    steps = [
        {"summary": record["action"], "record": record, "screenshot": jpeg(colour=colour)}
        for record, colour in zip(records, COLOURS, strict=True)
    ]
    end = _screen({"role": "text", "id": "title", "names": ["In stock"]}, {"role": "text", "id": "n", "names": [count]})
    return steps, {"record": end, "data": {"count": count}}


def done_job(phone, actor, part="hinges", count="12", **options):
    task = phone.running(actor, TEMPLATE.format(part=part), **options)
    steps, end = reports(part, count=count)
    for step in steps:
        phone.step(**step)
    phone.finish(**end)
    return fresh(task)


def taught(phone, actor, name="Stock"):
    """The first version of a routine with the input `part` and the result `count`."""
    return routines.save(actor, done_job(phone, actor).pk, name, TEMPLATE)


def written(pool, source=SOURCE, name="Stock", **options):
    """The next version of a routine, from its source."""
    return routines.keep(SYSTEM, name, routines.draft_of(pool.pk, source), new_version=True, **options)
