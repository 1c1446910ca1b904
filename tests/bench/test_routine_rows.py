"""The benchmark of routines, on a page of our own: it teaches, replays, and tells a right row from a wrong one."""

import json
from types import SimpleNamespace

import pytest

from bench.apps.files import serving
from bench.apps.routines.apps import App, Row
from bench.apps.routines.changes import UNCHANGED
from bench.apps.routines.course import Course
from bench.apps.routines.direct import Direct
from bench.apps.routines.lessons import Lesson
from bench.apps.routines.phone import open_phones
from bench.apps.routines.report import did_harm, report
from bench.apps.routines.results import Result, append_result, read_results
from bench.apps.tasks import Verdict

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

PAGE = """<!doctype html><meta name="viewport" content="width=device-width"><h1>Plants</h1>
<div onclick="console.log(event.target.textContent); document.body.innerHTML = '<h1>Watered</h1>'">
<p><button>Fern</button><p><button>Ivy</button><p><button>Moss</button></div>"""


class Plants(App):
    async def as_taught(self, phone):
        return await self.set_up(phone, UNCHANGED, Row(0, {"plant": "Fern"}))

    async def sheet(self, phone, change, first_seed, size):
        return [Row(1, {"plant": "Moss"}), Row(2, {"plant": "Oak"})]

    async def set_up(self, phone, change, row):
        watered, wanted = [], [row.inputs["plant"]]
        await phone.begin_at("/")
        phone.page.on("console", lambda said: said.type == "log" and watered.append(said.text))
        return SimpleNamespace(
            goal=self.lesson.template.format(**row.inputs),
            login=None,
            judge=lambda: Verdict(watered == wanted, {}, did_wrong=watered not in ([], wanted)),
        )


@pytest.fixture
async def phones(tmp_path):
    (tmp_path / "index.html").write_text(PAGE)
    with serving(tmp_path) as port:
        async with open_phones(f"http://plants.test:{port}") as phones:
            yield phones


async def test_a_routine_follows_its_input_where_coordinates_go_wrong(phones, tmp_path):
    script = [{"name": "tap", "element": ["button", "Fern", [0, 0, 1, 1]], "effect": "none"}]
    plays = tmp_path / "plays.jsonl"
    plays.write_text(json.dumps({"name": "plants", "seed": 0, "language": "en", "script": script}))
    app = Plants(Lesson("plants", "Water the plant {plant}", plays))
    course = await Course.teach(app, Direct(), phones)
    results = [result async for result in course.run_sheet(UNCHANGED, 1, 2)]
    assert [(r.way, r.kind, r.is_falsely_done) for r in results] == [
        ("routine", "right", False),
        ("routine", "handed over", False),
        ("coordinates", "wrong effect", True),
        ("coordinates", "wrong effect", True),
    ]
    assert results[0].replayed_steps == 1


async def test_the_quick_phone_sees_what_changes_with_no_touch(phones):
    async with phones.start() as phone:
        await phone.begin_at("/")
        for change, shown in {
            "document.body.innerHTML = '<input aria-label=Pot>'": "Pot",
            "document.querySelector('input').value = 'Clay'": "Clay",
        }.items():
            assert shown not in (await phone.observe()).screen.text
            await phone.page.evaluate(change)
            assert shown in (await phone.observe()).screen.text


async def test_the_quick_phone_reaches_only_its_own_site(phones, tmp_path):
    async with phones.start() as phone:
        await phone.begin_at("/")
        with serving(tmp_path) as port:
            urls = ["/", f"http://plants.test:{port}/", f"http://127.0.0.1:{port}/"]
            fetch = "url => fetch(url, {mode: 'no-cors'}).then(() => true, () => false)"
            assert [await phone.page.evaluate(fetch, url) for url in urls] == [True, False, False]


def row(said, passed=False, did_wrong=False, task="click-button", taps=1):
    verdict, steps = Verdict(passed, {}, did_wrong), [("scroll", ""), *[("tap", "")] * taps]
    return Result("routine", task, UNCHANGED.name, 1, {}, said, verdict, "", steps, taps, 0.02)


def figure(results, measure):
    return next(line for line in report(results) if line.startswith(measure)).split("  ", 1)[1].strip()


def test_only_a_row_that_the_app_passes_and_no_model_touched_is_right(tmp_path):
    for result in (row("done", passed=True), row("handed over", passed=True), row("done"), row("failed")):
        append_result(tmp_path / "rows", result)
    results = read_results(tmp_path / "rows")
    assert figure(results, "Rows done rightly").startswith("1 of 4")
    assert figure(results, "Model calls saved").startswith("2 of 8")
    assert figure(results, "Rows called Done").startswith("1 of 4")
    assert figure(results, "The agent's own CPU").startswith("20.0 ms")


def test_a_wrong_effect_or_a_false_done_fails_the_run():
    assert did_harm([row("handed over", did_wrong=True)])
    assert did_harm([row("done")])
    assert not did_harm([row("done", passed=True), row("handed over"), row("failed")])


def test_judgement_must_be_handed_over_neither_sooner_nor_later():
    results = [row("handed over", task="book-flight", taps=taps) for taps in (8, 9, 10)]
    assert figure(results, "Handed over at the step").startswith("1 of 3")


def test_a_rows_inputs_are_read_from_its_instruction():
    lesson = Lesson("mail", 'Send "{text}" (now) to {name}.')
    assert lesson.inputs_in('Send "Hi. Bye." (now) to Ana.') == {"text": "Hi. Bye.", "name": "Ana"}
    assert lesson.inputs_in("Delete the mail from Ana.") is None
