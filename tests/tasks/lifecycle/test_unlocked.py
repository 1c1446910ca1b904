"""Work that runs on the event loop with no lock shares its trips to the database, and nothing else."""

import asyncio
from functools import partial

import pytest
from django.db import IntegrityError, OperationalError, connection

from devices import protocol
from tasks import lifecycle
from tasks.lifecycle import SYSTEM, Answer, JobSpec, Refusal, connections, unlocked, without_lock
from tasks.lifecycle.locking import changing_device
from tasks.lifecycle.sql import saving, sharing, threads
from tasks.models import Continuation, Event, Job, PoolNote, Step, Task
from tests.support.cast import Phone, fresh

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def working(pool, caller):
    """Three phones' tasks, and the receiving of a step of each."""
    phones = [Phone(pool, name).connect() for name in "abc"]
    tasks = [phone.running(caller) for phone in phones]
    steps = [protocol.Stepped(task_id=str(task.pk), seq=2, summary=f"Step {n}") for n, task in enumerate(tasks)]
    return tasks, [partial(connections.receive, p.connection, step) for p, step in zip(phones, steps, strict=True)]


@pytest.fixture
def in_threads(monkeypatch):
    """The work that was done in a thread after all."""
    calls = []

    def in_thread(call):
        calls.append(call.func)
        return threads.in_thread(call)

    monkeypatch.setattr(unlocked, "in_thread", in_thread)
    return calls


@pytest.fixture
def commits(monkeypatch):
    """How many changes each commit was given."""
    sizes, save = [], saving.save_each_if_unchanged

    def counting(changes, trips):
        sizes.append(len(changes))
        return save(changes, trips)

    monkeypatch.setattr(saving, "save_each_if_unchanged", counting)
    return sizes


def at_once(*works):
    async def gather():
        return await asyncio.wait_for(asyncio.gather(*map(without_lock, works), return_exceptions=True), 30)

    return asyncio.run(gather())


def acknowledged(updates):
    return [update.assignment.task.last_seq for update in updates]


def start(caller, phone, prompt="Order coffee", **options):
    return partial(lifecycle.start_task, caller, JobSpec(prompt), device_id=phone.id, **options)


def test_reports_take_one_commit(working, commits, in_threads):
    tasks, steps = working
    assert acknowledged(at_once(*steps)) == [2, 2, 2]
    assert (commits, in_threads, [fresh(task).step_count for task in tasks]) == ([3], [], [1, 1, 1])


def test_a_start_and_an_answer_need_no_thread_and_keep_their_events_in_order(phone, caller, reviewer, in_threads):
    prompt = "'); DROP TABLE tasks_job; -- \\' 100% $1 %s é"
    [task] = at_once(start(caller, phone, prompt))
    assert phone.start().prompt == prompt
    phone.finish("needs_user_control", control_type="message_user", prompt="Which one?")
    [asked] = at_once(partial(lifecycle.send_message, reviewer, task.pk, Answer("The small one")))

    assert in_threads == []
    assert (phone.task.task_id, phone.task.continues.answer.text) == (str(asked.continuation_id), "The small one")
    kinds = list(Event.objects.exclude(session=None).order_by("pk").values_list("kind", flat=True))
    assert kinds == ["session_started", "created", "started", "completed", "answered", "created"]


def test_one_that_is_out_of_date_or_revoked_is_left_for_the_lock(working, caller, in_threads):
    tasks, steps = working
    lifecycle.guide_task(caller, tasks[0].pk, "The small one")
    steps[1].args[0].token_hash = "another"
    guided, revoked, plain = at_once(*steps)
    assert (guided.assignment.task.guidance[0].text, revoked.close_code) == ("The small one", protocol.CLOSE_REVOKED)
    assert (acknowledged([guided, plain]), len(in_threads)) == ([2, 2], 2)
    assert [fresh(task).step_count for task in tasks] == [1, 0, 1]


def test_of_two_starts_on_one_phone_the_second_sees_the_first(phone, caller):
    task, refusal = at_once(start(caller, phone, displace=False), start(caller, phone, displace=False))
    assert (refusal.code, list(Task.objects.all())) == ("device_busy", [task])


def test_of_two_answers_only_one_counts(phone, caller, reviewer):
    task = phone.asking(caller, control_type="needs_confirmation")
    answers = [partial(lifecycle.send_message, reviewer, task.pk, Answer(approved=yes)) for yes in (False, True)]
    _, refusal = at_once(*answers)
    assert isinstance(refusal, Refusal)
    assert (refusal.code, Continuation.objects.get().approved) == ("handoff_already_answered", False)


def test_work_that_uses_the_orm_is_done_once_in_a_thread(phone, caller, in_threads):
    def start_and_count():
        start(caller, phone)()
        return Job.objects.count()

    assert (at_once(start_and_count), in_threads) == ([1], [start_and_count])


def test_after_a_failed_write_only_the_one_at_fault_fails(working):
    tasks, steps = working
    Step.objects.create(task=tasks[2], number=1, at=tasks[2].created_at, summary="In the way")
    *others, failure = at_once(*steps)
    assert (acknowledged(others), type(failure)) == ([2, 2], IntegrityError)
    assert [fresh(task).step_count for task in tasks] == [1, 1, 0]


def test_a_start_whose_commit_is_in_doubt_is_not_made_again(phone, caller, monkeypatch):
    save = saving.save_each_if_unchanged

    async def lose_the_reply(changes, trips):
        await save(changes, trips)
        raise OperationalError

    monkeypatch.setattr(saving, "save_each_if_unchanged", lose_the_reply)
    [failure] = at_once(start(caller, phone))
    assert (type(failure), Job.objects.count()) == (OperationalError, 1)


@pytest.mark.parametrize("others", [0, 1])
def test_an_offer_from_its_changes_rows_is_the_one_that_a_read_gives(phone, caller, reviewer, others, monkeypatch):
    asked = [phone.asking(caller) for _ in range(others + 1)][-1]
    PoolNote.objects.create(pool_id=phone.device.pool_id, text="Never tip")
    given_up = []
    monkeypatch.setattr(lifecycle.wakeups, "local_listeners", [lambda _, standing: given_up.append(standing)])
    at_once(partial(lifecycle.send_message, reviewer, asked.pk, Answer("done")))

    read = connections.refresh(phone.connection)
    assert connections.refresh(phone.connection, given_up[0]) == read
    assert read.assignment.task.notes[0].text == "Never tip"
    report = partial(phone.send, type="report", task_id=read.assignment.task.task_id)
    report(seq=1, kind="started", runner="runner-1")
    assert report(seq=2, kind="finished", terminal="ok").assignment.handoff_open == bool(others)


@pytest.mark.services
def test_a_locked_phone_holds_up_no_other(working):
    tasks, steps = working

    async def others_first():
        locked, *others = (asyncio.create_task(without_lock(step)) for step in steps)
        updates = await asyncio.wait_for(asyncio.gather(*others), 30)
        was_waiting = not locked.done()
        locked.cancel()
        return updates, was_waiting

    with changing_device(SYSTEM, tasks[0].device_id):
        updates, was_waiting = asyncio.run(others_first())
    assert (acknowledged(updates), was_waiting) == ([2, 2], True)


@pytest.mark.services
def test_a_connection_that_the_database_has_dropped_costs_no_call(phone, caller):
    at_once(start(caller, phone))
    dropped = [
        trips.connection._connection.info.backend_pid for trips in (unlocked.reading_trips, unlocked.writing_trips)
    ]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(pid, 5000) FROM unnest(%s) pid", [dropped])
    [task] = at_once(start(caller, Phone(phone.device.pool, "Another").connect()))
    assert fresh(task).status == "pending"


async def test_what_comes_in_during_a_call_goes_into_the_next_unless_it_is_cancelled():
    groups, entered, leave = [], asyncio.Event(), asyncio.Event()

    async def double(items):
        groups.append(items)
        entered.set()
        await leave.wait()
        return [2 * item for item in items]

    together = sharing.Together(double)
    first = asyncio.create_task(together.run(1))
    await entered.wait()
    later = [asyncio.create_task(together.run(item)) for item in (2, 3, 4)]
    await asyncio.sleep(0)
    later.pop(1).cancel()
    leave.set()
    assert await asyncio.gather(first, *later) == [2, 4, 8]
    assert groups == [[1], [2, 4]]
    with pytest.raises(TypeError):
        await together.run(None)
    assert await together.run(5) == 10
