"""The queue, the history and the overview."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from devices.agent.planners.scripted import COFFEE_PROMPT
from devices.ids import new_id
from devices.models import Device, Pool
from tasks import lifecycle
from tasks.console import history, recent
from tasks.lifecycle.reviewing import CLAIM_TERM
from tasks.models import ActorKind, Batch, Handoff, Job
from tests.support.cast import Phone, jpeg, make_user


def queued(console, **filters):
    return [handoff.pk for handoff in console.get("/", filters).context["handoffs"]]


def found(console, **filters):
    return [job.prompt for job, _ in console.get("/tasks/", filters).context["jobs"]]


def copies(row, count, **changes):
    values = {field.attname: getattr(row, field.attname) for field in row._meta.fields}
    made = [type(row)(**values | {name: make(n) for name, make in changes.items()}) for n in range(count)]
    return type(row).objects.bulk_create(made)


def queries_for(console, path):
    with CaptureQueriesContext(connection) as queries:
        assert console.get(path).status_code == 200
    return len(queries)


def test_the_queue_is_oldest_first_and_filtered(console, user, pool, phone):
    depot = Pool.objects.create(name="depot")
    user.pools.add(depot)
    actor = lifecycle.Actor.for_user(user)
    now = timezone.now()
    batch = Batch.objects.create(name="Greetings", pool=pool, prompt="Hello", created_at=now, served_at=now)
    first, second = phone.asking(actor), Phone(depot).connect().asking(actor, "captcha")
    third = phone.running(actor, batch_id=batch.pk)
    phone.ask()
    assert queued(console) == [first.pk, second.pk, third.pk]
    assert queued(console, pool=depot.pk) == queued(console, kind="captcha") == [second.pk]
    assert queued(console, batch=batch.pk) == [third.pk]
    lifecycle.close_handoff(actor, first.pk)
    assert queued(console, pool=pool.pk) == [third.pk]


@pytest.mark.parametrize("path", ["/", "/tasks/", "/overview/", "/tasks/new/"])
@pytest.mark.parametrize("value", ["\0", "9" * 30, "0001-01-01T00:00+23:00"])
@pytest.mark.slow
def test_a_mangled_address_is_no_server_error(console, phone, path, value):
    for name in ("pool", "kind", "batch", "page", "q", "state", "phone", "until", "device", "again"):
        assert console.get(path, {name: value}).status_code in (200, 404)


def test_the_empty_queue_says_how_to_make_a_handoff(console, pool):
    assert "No phones yet" in console.get("/").text
    Phone(pool)
    assert COFFEE_PROMPT in console.get("/").text


@pytest.mark.slow
def test_ten_thousand_handoffs_take_as_many_queries_as_one(console, pool, phone, caller):
    task = phone.asking(caller)
    Handoff.objects.update(claimed_by=make_user("colleague"), claimed_until=task.expires_at)
    paths = ["/", "/?page=200", f"/?pool={pool.pk}", "/tasks/", f"/handoffs/{task.pk}/"]
    with_one = [queries_for(console, path) for path in paths]

    def later(n):
        return task.finished_at + timedelta(microseconds=n + 1)

    ids = [new_id() for _ in range(9_999)]
    copies(task.job, 9_999, id=ids.__getitem__, newest_task_id=ids.__getitem__, created_at=later)
    tasks = copies(task, 9_999, id=ids.__getitem__, job_id=ids.__getitem__, created_at=later)
    copies(
        Handoff.objects.get(),
        9_999,
        task_id=lambda n: tasks[n].pk,
        opened_at=later,
    )

    assert [queries_for(console, path) for path in paths] == with_one
    assert queued(console, page=400) == [task.pk for task in tasks[-25:]]
    assert "10,000 waiting" in console.get("/").text


def test_a_claim_shows_to_colleagues_and_lapses(console, console_of, pool, phone, caller, clock):
    colleague = make_user("colleague", pool)
    lifecycle.claim_handoff(lifecycle.Actor.for_user(colleague), phone.asking(caller).pk)
    assert "has it open" in console.get("/").text
    assert "has it open" not in console_of(colleague).get("/").text
    clock(CLAIM_TERM.total_seconds())
    assert "has it open" not in console.get("/").text


def test_a_job_is_one_row_with_its_result_and_all_its_steps(console, phone, caller, reviewer):
    first = phone.running(caller)
    for _ in range(2):
        phone.step(tokens=600, model_calls=1)
        asking = phone.task.task_id
        phone.ask()
        assert found(console, state="needs_user_control") == ["Buy coffee beans"]
        lifecycle.answer_handoff(reviewer, asking, lifecycle.Answer(approved=True))
        phone.start()
    phone.step(replayed=True)
    phone.finish(summary="Order 1207 placed")
    assert found(console) == found(console, q=first.pk) == found(console, q=asking, state="done") == [first.job.prompt]
    assert found(console, state="needs_user_control") == []
    listed = console.get("/tasks/").text
    for shown in (f'href="/tasks/{first.pk}/"', "Order 1207 placed", "1 replayed", "1,200 tokens", "2 model calls"):
        assert shown in listed
    charts = console.get("/overview/").context["charts"]
    assert (charts.job_count, charts.answered) == (1, 2)
    assert charts.usage == {"steps": 3, "tokens": 1200, "model_calls": 2, "replayed_steps": 1}


def test_each_state_finds_the_jobs_that_the_overview_counts_under_its_name(console, phone, caller):
    lifecycle.close_handoff(caller, phone.asking(caller).pk)
    lifecycle.cancel_task(caller, phone.asking(caller).pk)
    lifecycle.cancel_task(caller, phone.running(caller).pk)
    phone.asking(caller)
    phone.running(caller)
    counted = {bar.label: bar.value for bar in console.get("/overview/").context["charts"].outcomes}
    assert counted == {"Dismissed": 1, "Cancelled": 2, "Needs a person": 1, "Under way": 1}
    for state, label in history.HistoryFilter.base_fields["state"].choices[1:]:
        assert len(found(console, state=state)) == counted.get(label, 0), state


@pytest.mark.parametrize(("goal", "words"), [("ÜBER (1)", "über (1"), ("привет", "ПРИВЕТ"), ("ΟΔΟΣ", "οδος")])
def test_a_search_ignores_case_in_any_alphabet(console, phone, caller, goal, words):
    phone.given(caller, goal)
    phone.given(caller, "Something else")
    assert found(console, q=words) == [goal]
    assert found(console, q="ü.*") == []


def test_a_reviewer_is_offered_nothing_that_only_an_operator_may_do(console, console_of, pool, phone, caller):
    task = phone.running(caller)
    phone.finish("agent_error")
    reviewer = console_of(make_user("rae", pool, role="reviewer"))
    for path in ("/", "/tasks/", "/overview/", f"/tasks/{task.pk}/"):
        assert "/tasks/new/" in console.get(path).text
        assert "/tasks/new/" not in reviewer.get(path).text
    assert reviewer.get("/tasks/new/").status_code == 403


def test_history_is_searched_and_filtered(console, pool, phone, caller):
    beans = phone.running(caller, "Buy coffee beans")
    phone.finish(summary="Order 1207 placed")
    phone.running(caller, "Buy tea")
    phone.finish("agent_error")
    Phone(pool, "Galaxy").connect().running(caller, "Read the news")
    assert found(console) == ["Read the news", "Buy tea", "Buy coffee beans"]
    assert found(console, q="BEANS buy") == found(console, q="1207") == found(console, q=beans.pk) == [beans.job.prompt]
    assert found(console, q="galaxy") == found(console, state="live") == ["Read the news"]
    assert found(console, state="agent_error", phone=phone.id) == ["Buy tea"]
    assert found(console, state="live", phone=phone.id) == []


@pytest.mark.parametrize("words", ["", "even"])
def test_paging_through_bounded_windows_finds_every_task_once(console, phone, caller, monkeypatch, words):
    monkeypatch.setattr(recent, "WINDOWS", (2, 5))
    monkeypatch.setattr(history, "PAGE_SIZE", 3)
    prompts = [f"{'odd' if n % 2 else 'even'} {n}" for n in range(12)]
    for prompt in prompts:
        phone.given(caller, prompt)
    seen, until = [], ""
    while until is not None:
        context = console.get("/tasks/", {"q": words, "until": until}).context
        seen += [job.prompt for job, _ in context["jobs"]]
        until = context["older"]
    assert seen == [prompt for prompt in reversed(prompts) if words in prompt]


def test_the_overview_shows_each_phones_state_and_latest_screen(console, pool, phone, caller):
    done = phone.running(caller)
    phone.step(screenshot=jpeg())
    phone.step(screenshot=jpeg())
    phone.finish()
    phone.given(caller)
    asking = Phone(pool, "Asker").connect(kind="simulated").asking(caller, screenshot=jpeg())
    Phone(pool, "Spare")
    reply = console.get("/overview/")
    assert [(tile.device.name, tile.state.label, tile.screenshot) for tile in reply.context["tiles"]] == [
        ("Asker", "Needs a person", f"/v1/screenshots/{asking.pk}/handoff.jpg"),
        ("Pixel", "Pending", f"/v1/screenshots/{done.pk}/2.jpg"),
        ("Spare", "Offline", None),
    ]
    assert reply.text.count(">Simulated<") == 1

    before = queries_for(console, "/overview/")
    copies(Device.objects.get(pk=phone.id), 100, id=lambda _: new_id(), token_hash=str, name=lambda n: f"Tablet {n}")
    assert queries_for(console, "/overview/") == before


def test_the_charts_count_outcomes_and_waits_of_the_past_week(console, phone, caller, clock):
    old = phone.running(caller)
    phone.finish("agent_error")
    Job.objects.filter(pk=old.pk).update(created_at=old.created_at - timedelta(days=8))
    for wait_s in (4, 20, 400):
        task = phone.asking(caller)
        clock(wait_s)
        lifecycle.answer_handoff(caller, task.pk, lifecycle.Answer(approved=True))
        phone.start()
        phone.finish()
    lifecycle.close_handoff(caller, phone.asking(caller).pk)
    charts = console.get("/overview/").context["charts"]
    assert [(bar.label, bar.value) for bar in charts.outcomes] == [("Done", 3), ("Dismissed", 1)]
    assert [bar.value for bar in charts.waits] == [1, 1, 0, 1, 0]
    assert charts.median_wait_s == 20


def test_an_approval_in_advance_is_no_time_to_answer(console, phone, caller, reviewer, clock):
    in_advance = lifecycle.Actor(ActorKind.BATCH, "ann (in advance)")
    for actor, wait_s in ((in_advance, 0), (in_advance, 0), (reviewer, 400)):
        task = phone.asking(caller)
        clock(wait_s)
        lifecycle.answer_handoff(actor, task.pk, lifecycle.Answer(approved=True))
        phone.start()
        phone.finish()
    charts = console.get("/overview/").context["charts"]
    assert (charts.median_wait_s, charts.answered, charts.job_count) == (400, 1, 3)


def test_a_search_that_finds_no_phone_does_not_say_that_there_are_none(console, phone):
    page = console.get("/overview/?q=nothing-like-it").text
    assert "No phone matches" in page
    assert "No phones here" not in page
