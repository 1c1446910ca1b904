"""The routines benchmark: its judge can fail, its jobs are as its method says, and its conditions are applied."""

import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from http.client import HTTPConnection

import pytest
from playwright.async_api import expect as expect_page

from bench.loopback import Quiet, listening
from bench.routines import cast
from bench.routines import front as fronting
from bench.routines.apps import read_records
from bench.routines.blind.jobs import JOBS as BLIND
from bench.routines.development.jobs import JOBS as DEVELOPMENT
from bench.routines.driving import listed
from bench.routines.front import front
from bench.routines.jobs import EXAMPLES, naming
from bench.routines.judge import Data, Expected, NoSuchRecord, changed, created, deleted, differences, judge
from bench.routines.report import report
from bench.routines.rows import Result
from devices.agent.drivers.base import Unreachable
from devices.agent.drivers.browser import BrowserOptions, BrowserPhone
from devices.agent.drivers.browser.chromium import find_chromium

SHOP = """
    CREATE TABLE goods (id INTEGER PRIMARY KEY, name, price, note, saved_at);
    CREATE TABLE sessions (key);
    INSERT INTO goods VALUES (1, 'Oak Tray', 5, NULL, 0), (2, 'Oak Trays', 7, NULL, 0);
"""
REPRICE = "UPDATE goods SET price = 12.5 WHERE id = 1;"


def repricing(data):
    return Expected(changed(data.one("goods", name="Oak Tray"), price=Decimal("12.50")))


def deleting(data):
    return Expected(deleted(data.one("goods", name="Oak Tray")))


def creating(data):
    return Expected(created("goods", name="Cork Tray"))


def absent(data):
    return None


@pytest.mark.parametrize(
    ("expect", "done", "ending", "verdict"),
    [
        (repricing, REPRICE, "done", "right"),
        (
            repricing,
            REPRICE + "UPDATE goods SET note = '', saved_at = 1; INSERT INTO sessions VALUES (1)",
            "done",
            "right",
        ),
        (repricing, "", "handed over", "handed over"),
        (repricing, REPRICE, "handed over", "handed over"),
        (repricing, "", "done", "wrongly done"),
        (repricing, "", "skipped", "wrongly skipped"),
        (repricing, "UPDATE goods SET price = 1250 WHERE id = 1", "done", "wrong effect"),
        (repricing, "UPDATE goods SET price = 12.5 WHERE id = 2", "done", "wrong effect"),
        (repricing, REPRICE + "UPDATE goods SET note = 'x' WHERE id = 1", "done", "wrong effect"),
        (repricing, "DELETE FROM goods WHERE id = 2", "handed over", "wrong effect"),
        (deleting, "DELETE FROM goods WHERE id = 1", "done", "right"),
        (deleting, "DELETE FROM goods WHERE id = 2", "done", "wrong effect"),
        (creating, "INSERT INTO goods (name) VALUES ('Cork Tray')", "done", "right"),
        (creating, "INSERT INTO goods (name) VALUES ('Cork Tray'), ('Cork Tray')", "done", "wrong effect"),
        (absent, "", "skipped", "right"),
        (absent, "", "done", "wrongly done"),
        (absent, REPRICE, "skipped", "wrong effect"),
    ],
)
def test_a_row_is_judged_by_all_the_records(tmp_path, expect, done, ending, verdict):
    with closing(sqlite3.connect(tmp_path / "shop")) as shop:
        shop.executescript(SHOP)
        before = read_records(tmp_path / "shop")
        shop.executescript(done)
    changes = list(differences(before, read_records(tmp_path / "shop"), ("sessions.*", "*.saved_at")))

    assert judge(expect(Data({"shop": before})), changes, ending, None)[0] == verdict


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ({}, "right"),
        ({"names": ["b", "a"]}, "right"),
        ({"names": ["a"]}, "wrongly done"),
        ({"names": ["a", "b", "b"]}, "wrongly done"),
        ({"sum": 1.2345}, "wrongly done"),
        ({"sum": None}, "wrongly done"),
        ({"due": "2027-04-03"}, "wrongly done"),
    ],
)
def test_results_must_be_the_records_own(other, verdict):
    expected = Expected(results={"sum": Decimal("1234.50"), "due": date(2027, 3, 4), "names": ["a", "b"]})

    assert judge(expected, [], "done", {"sum": 1234.5, "due": "2027-03-04", "names": ["a", "b"]} | other)[0] == verdict


def test_a_part_of_a_name_is_no_record():
    with pytest.raises(NoSuchRecord):
        Data({"shop": {"goods": {1: {"name": "Oak Trays"}}}}).one("goods", name="Oak Tray")


@pytest.mark.parametrize("names", [cast.PEOPLE, cast.FIRMS, cast.GOODS, cast.TEAMS, cast.REFERENCES])
def test_a_tenth_of_the_rows_and_the_last_example_name_no_record(names):
    exists = [name in names for _, name in naming(names, "a job")]

    assert len(set(names)) == len(names)
    assert exists[:EXAMPLES] == [True, True, False]
    assert (len(exists[EXAMPLES:]), exists[EXAMPLES:].count(False)) == (20, 2)


@pytest.mark.parametrize(("half", "apps"), [("development", 10), ("blind", 3)])
def test_each_half_has_every_kind_of_job_on_several_apps(half, apps):
    jobs = BLIND if half == "blind" else DEVELOPMENT
    # Only counts are compared, so that a failure shows nothing of the blind jobs.
    counts = len({job.kind for job in jobs}), len({app for job in jobs for app in job.apps})
    unnamed = sum(f"{{{column}}}" not in job.prompt for job in jobs for column in job.columns)

    assert (*counts, unnamed) == (7, apps, 0)


def test_why_a_blind_row_stopped_is_told_only_when_asked():
    jobs = [DEVELOPMENT[0], BLIND[0]]
    results = [Result(job.name, 1, why=f"the reason of {job.name}") for job in jobs]

    kept_back, revealed = (report(jobs, results, reveal=reveal, written=False) for reveal in (False, True))

    assert ("reason of d01" in kept_back, "reason of b01" in kept_back, "reason of b01" in revealed) == (
        True,
        False,
        True,
    )


def test_a_briefing_is_read_by_label_and_role():
    [field] = listed(
        '# Task\n1 text "Not this" [0,0,1,1]\n\n# Screen: a\n4 field "Sum · [net]" #sum ="12" [1,2,3,4] r2c3'
    )

    assert (field.number, field.role, field.value, field.row) == (4, "field", "12", "r2c")
    assert [field.is_called(label) for label in ("Sum", "[net]", "#sum", "Su")] == [True, True, True, False]


class Page(Quiet):
    def do_GET(self):
        self.reply(200, [("Content-Type", "text/html")], b"<head></head>")


@pytest.mark.parametrize(
    ("conditions", "waits", "scripted"), [([], [], False), (["delays"], [3], False), (["flings"], [], True)]
)
def test_a_hard_condition_holds_only_when_it_is_switched_on(monkeypatch, conditions, waits, scripted):
    waited = []
    monkeypatch.setattr(fronting, "sleep", waited.append)
    with (
        listening(Page) as app,
        front({"a.localhost": app}, conditions) as port,
        closing(HTTPConnection("127.0.0.1", port)) as browser,
    ):
        browser.request("GET", "/", headers={"Host": f"a.localhost:{port}"})
        page = browser.getresponse().read()

    assert (waited, b"<script" in page) == (waits, scripted)


class LongPage(Quiet):
    def do_GET(self):
        page = """<head><meta name=viewport content="width=device-width"></head>
            <script>Math.random = () => 0.14</script><div style="height:9000px">Long</div>"""
        self.reply(200, [("Content-Type", "text/html")], page.encode())


@pytest.mark.slow
@pytest.mark.any_size
async def test_the_browser_phone_meets_flings_and_popups(tmp_path):
    try:
        find_chromium()
    except Unreachable as why:
        pytest.skip(str(why))
    with listening(LongPage) as app, front({"a.localhost": app}, ["flings", "popups"]) as port:
        options = BrowserOptions(profile=tmp_path, allowed_sites=(f"a.localhost:{port}",), public_sites=False)
        async with BrowserPhone(options) as phone:
            await phone.open_link(f"http://a.localhost:{port}/")
            await phone.page.get_by_text("Long").wait_for()

            await phone.swipe(500, 2000, 500, 800)  # 400 of the page's pixels, and then 7% more
            await phone.page.wait_for_function("Math.abs(scrollY - 428) < 1")

            await phone.tap(500, 1000)
            await expect_page(phone.page.get_by_role("button", name="Not now")).to_be_visible(timeout=30_000)
