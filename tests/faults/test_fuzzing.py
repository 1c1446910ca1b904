"""Whatever reaches a parser is either understood, or refused with its cause. Nothing else is raised."""

import contextlib
import json
from xml.sax.saxutils import quoteattr

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from devices import protocol
from devices.agent.commands.screen import verdict_on
from devices.agent.guard import Guard
from devices.agent.screen.listing import listing
from devices.agent.screen.tree import UnreadableTree
from devices.agent.screen.uiautomator import read_dump
from devices.agent.secrets.scrubbing import Scrubber, hashes_of
from devices.takeover import inputs
from tasks.lifecycle import SYSTEM, Refusal, connections, read_task
from tasks.mcp import server, task_tools
from tasks.mcp.registry import TOOLS
from tests.support.batches import batch_of
from tests.support.cast import Phone, jpeg
from tests.support.dumps import button, dump, field, node

EXAMPLES = settings(max_examples=250)

awkward = st.sampled_from(["", " ", "\x00", "\ud800", "a\udfffb", "\u202e", "%s", "{0}", "'", "-1", "1.2", "x" * 201])
texts = awkward | st.text(max_size=20)
numbers = st.sampled_from([0, -1, 1, 2, 2**31 - 1, 2**31, 2**63, 10**400, 1e308, 5e-324]) | st.floats()
scalars = st.none() | st.booleans() | numbers | texts
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=5)


@st.composite
def spoiled(draw, sound):
    """The object with a key or two missing or replaced: pure noise would never get past the first check."""
    spoilt = dict(sound)
    for name in draw(st.lists(st.sampled_from([*sound, "unknown"]), max_size=2)):
        like_it = {str: texts, int: numbers}.get(type(sound.get(name)), values)
        spoilt[name] = draw(like_it | values)
        if draw(st.integers(0, 9)) == 0:
            del spoilt[name]
    return spoilt


@st.composite
def mangled(draw, text):
    start, length = draw(st.integers(0, len(text))), draw(st.integers(0, 8))
    return text[:start] + draw(texts | st.sampled_from('<>&"[]{},:\\')) + text[start + length :]


def phone_frames(task_id):
    report = {"type": "report", "task_id": task_id, "seq": 2, "tokens": 5}
    finished = report | {"kind": "finished"}
    return [
        {"type": "hello", "protocol": 1, "model": "Pixel 8", "busy": False, "kind": "adb"},
        {"type": "lane", "busy": True},
        {"type": "received", "task_id": task_id, "guidance_id": 1},
        report | {"kind": "started", "runner": "runner-2"},
        report | {"kind": "paused"},
        report | {"kind": "turn", "number": 1, "briefing": "0 button", "screenshot": jpeg()},
        report | {"kind": "step", "summary": "Tapped", "action": "tap", "thought": "Next", "screenshot": jpeg()},
        finished | {"terminal": "ok", "summary": "Done", "data": {"total": 1}},
        finished | {"terminal": "agent_error", "message": "Lost"},
        finished
        | {"terminal": "needs_user_control", "control_type": "need_login_details", "prompt": "PIN?", "memo": [1]}
        | {"fields": [{"name": "pin", "label": "PIN"}], "guarded": {"kind": "pay", "app": "shop", "screen_text": "$"}},
    ]


@EXAMPLES
@given(st.data())
@pytest.mark.slow
def test_a_phones_frame_is_stored_or_explained(pool, caller, data):
    phone = Phone(pool).connect()
    task = phone.running(caller)
    text = json.dumps(data.draw(st.sampled_from(phone_frames(str(task.pk))).flatmap(spoiled)))
    try:
        frame = protocol.phone_frames.validate_json(data.draw(st.just(text) | st.just(text) | mangled(text)))
    except ValidationError as error:
        reply = protocol.Error(message=protocol.explain(error))
        assert 0 < len(reply.message) <= 1000
    else:
        reply = phone.send_frame(frame).assignment
        async_to_sync(server._reply)(task_tools.show(read_task(SYSTEM, task.pk), steps_after=0)).model_dump_json()
    assert protocol.server_frames.validate_json(reply.model_dump_json()) == reply


@EXAMPLES
@given(st.data())
@pytest.mark.any_size
def test_a_servers_frame_or_a_requests_outcome_is_read_or_explained(data):
    continues = {"task_id": "a", "control_type": "captcha", "prompt": "?", "memo": 1, "answer": {"text": "7"}}
    task = {"task_id": "b", "status": "pending", "prompt": "Go", "max_steps": 9, "guidance": [], "continues": continues}
    parse, sound = data.draw(
        st.sampled_from(
            [
                (protocol.server_frames.validate_json, {"type": "assignment", "device_id": "c", "task": task}),
                (protocol.server_frames.validate_json, {"type": "request", "request_id": "d", "method": "input"}),
                (inputs.validate_json, {"kind": "swipe", "x": 0, "y": 0, "to_x": 1, "to_y": 1}),
                (protocol.RequestOutcome.model_validate_json, {"request_id": "d", "result": {}, "error": "No"}),
            ]
        )
    )
    text = json.dumps(data.draw(spoiled(sound)))
    try:
        read = parse(data.draw(st.just(text) | mangled(text)))
    except ValidationError as error:
        explanation = protocol.explain(error)
        assert explanation.encode()
    else:
        assert type(parse(read.model_dump_json())) is type(read)


@pytest.fixture
def without_waiting(monkeypatch):
    """Tools run on the test's own connection, and nothing waits for a phone."""

    async def on_this_thread(work, *args, **named):
        return await sync_to_async(work)(*args, **named)

    async def as_it_is(task, *_):
        return task

    async def no_result(request):
        return {}

    for module in (
        "registry",
        "task_tools",
        "reading_tools",
        "device_tools",
        "driving_tools",
        "batch_tools",
        "routine_tools",
    ):
        monkeypatch.setattr(f"tasks.mcp.{module}.in_thread", on_this_thread)
    monkeypatch.setattr("tasks.lifecycle.without_lock", on_this_thread)
    monkeypatch.setattr("tasks.mcp.batch_tools.MAX_WAIT_S", 0)
    monkeypatch.setattr("tasks.lifecycle.wait_for_task", as_it_is)
    monkeypatch.setattr("tasks.lifecycle.wait_for_result", no_result)


@pytest.mark.parametrize("name", TOOLS)
@settings(max_examples=30)
@given(data=st.data())
@pytest.mark.slow
def test_a_tools_arguments_are_acted_on_or_refused(pool, caller, without_waiting, name, data):
    phone = Phone(pool).connect()
    task = data.draw(st.sampled_from([Phone.running, Phone.asking]))(phone, caller)
    sound = {
        "device_id": str(phone.id), "task_id": str(task.pk), "session_id": str(task.session_id),
        "prompt": "Go", "text": "Yes", "reason": "Why", "instruction": "Left", "idempotency_key": str(phone.id),
        "per_call_timeout_s": 9, "queue_wait_timeout_s": 9, "timeout_s": 9, "ttl_s": 9, "max_steps": 9,
        "since_step": 0, "limit": 9, "status": "running", "cursor": f"{10**16}.{task.pk.hex}",
        "approved": True, "displace": True, "include_steps": True, "follow_handoffs": True, "fields": {"pin": "1"},
        "include_screenshot": True, "drive": False, "turn": 1, "action": {"name": "look"},
        "name": "Errands", "pool": pool.name, "routine": None, "inputs": None, "new_version": False,
        "output_schema": {"type": "object"}, "rows": [{"name": "Ann"}], "results": ["sum:number"], "max_tokens": 9,
        "source": None, "dry_run": False, "version": 1, "note_stops": False,
        "time_zone": "UTC", "batch_id": str(batch_of(pool, "Ann").pk),
    }  # fmt: skip
    if name == "batch_status":
        sound["cursor"] = "1"
    if name in ("routine_try", "routine_save"):
        sound |= {"source": '"""Go"""\ndef run(): press("home")', "task_id": None, "prompt": None, "device_id": None}
    tool = TOOLS[name]
    arguments = data.draw(spoiled({key: sound[key] for key in tool.arguments.model_fields}))
    try:
        result = async_to_sync(tool.call)(caller, arguments)
    except Refusal as refusal:
        result = {"message": refusal.message}
    async_to_sync(server._reply)(result).model_dump_json()
    connections.refresh(phone.connection).assignment.model_dump_json()  # whatever was taken can be passed on


GUARD = Guard()
SECRET = "hunter2-7731"

labels = st.sampled_from(["", "Pay $4.50", "Send", "Password", "Card number", "CAPTCHA", "4", "12:30", SECRET])
labels |= st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"], include_characters="\n\t"), max_size=12)
edges = st.integers(-50, 1100) | st.sampled_from([0, 499_999_999, -499_999_999])
flags = ["clickable", "long-clickable", "checkable", "scrollable", "password", "focused", "enabled", "visible-to-user"]
attributes = st.fixed_dictionaries(
    {
        "bounds": st.builds(lambda x, y, w, h: f"[{x},{y}][{x + w},{y + h}]", edges, edges, edges, edges),
    },
    optional={
        "class": st.sampled_from(["android.widget.EditText", "android.widget.Button", "android.webkit.WebView", ""]),
        "package": st.sampled_from(["com.shop", "com.android.systemui", "com.google.android.inputmethod.latin"]),
        **dict.fromkeys(["text", "hint", "content-desc", "resource-id"], labels),
        **dict.fromkeys(flags, st.sampled_from(["true", "false"])),
    },
).map(lambda given: " ".join(f"{name}={quoteattr(value)}" for name, value in given.items()))
nodes = st.recursive(
    attributes.map("<node {}/>".format),
    lambda inner: st.builds("<node {}>{}</node>".format, attributes, st.lists(inner, max_size=4).map("".join)),
    max_leaves=6,
)
CHECKOUT = dump(node(0, "Total $9.80"), field(1, "Card number", "4242"), button(2, "", node(2, "Pay")))


FOCUSED_KEY = """<hierarchy><node bounds="[0,0][1,1]" class="android.widget.Button" resource-id="0"
    package="com.google.android.inputmethod.latin" focused="true"/></hierarchy>"""


@EXAMPLES
@given(st.lists(nodes, max_size=3).map(lambda windows: f"<hierarchy>{''.join(windows)}</hierarchy>"))
@pytest.mark.slow
@pytest.mark.any_size
@example(xml=FOCUSED_KEY)
def test_any_tree_can_be_judged_and_described_a_line_an_element(xml):
    screen = read_dump(xml)
    safe = Scrubber(hashes_of("password", SECRET)).screen(screen, GUARD)
    assert SECRET not in safe.text
    numbers = [int(line.split()[0]) for line in "\n".join(listing(safe)).splitlines()]
    assert numbers == [e.index for e in screen.listed if e.role != "button" or e.index in numbers]
    for element in screen.elements:
        assert element.bounds.holds(screen.point_on(element))
        verdict_on(element, screen, GUARD)


@EXAMPLES
@given(mangled(CHECKOUT).flatmap(mangled) | mangled(f'<?xml version="1.0" encoding="UTF-8"?>{CHECKOUT}'))
@pytest.mark.any_size
def test_a_damaged_dump_is_read_or_refused(xml):
    with contextlib.suppress(UnreadableTree):
        screen = read_dump(xml)
        assert len("\n".join(listing(screen)).splitlines()) == len(listing(screen))
