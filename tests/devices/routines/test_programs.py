"""What a program declares, and the limits that hold it."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from devices.routines import sandbox
from devices.routines.errors import ProgramError, RoutineError
from devices.routines.manual import manual
from devices.routines.program import checked_program
from devices.routines.sandbox import Paused, Sandbox

HEAD = '"""Do it"""\n\ndef run():\n'


def run_to_its_end(body):
    program = Sandbox(HEAD + body, {}, datetime(2027, 1, 2, tzinfo=UTC))
    at = program.start()
    while isinstance(at, Paused):
        at = program.resume(at, {})
    return at.data


def test_the_docs_have_the_manual_as_it_is():
    page = Path(__file__).parents[3] / "docs/reference/routine-library.md"
    assert page.read_text(encoding="utf-8").endswith(manual()), f"python -m devices.routines.manual > {page}"


def test_the_manuals_examples_are_valid_and_it_names_the_whole_library():
    examples = [checked_program(source) for source in re.findall(r"```python\n(.*?)```", manual(), re.DOTALL)]
    assert [each.results[0] for each in examples] == [("paid", "number"), ("orders", "list")]
    public = re.findall(r"def ([a-z]\w*)", sandbox.LIBRARY)
    assert [name for name in public if not re.search(rf"`\.?{name}\(", manual())] == []


def test_a_program_tells_its_inputs_and_commits_without_being_run():
    program = checked_program(
        '"""Pay {Due date} bills"""\n\ndef run(due_date: date, note: str = ""):\n'
        '    for each in find("Pay").all():\n        commit("pay", find("Pay").row(each), amount=each)\n'
    )
    assert program.prompt == "Pay {Due date} bills (note: {note})"
    assert program.named({"DUE_DATE": "2027-01-31"}) == {"due date": "2027-01-31", "note": ""}
    assert program.commits == ((5, "pay", "Pay", ("amount",), True),)
    with pytest.raises(RoutineError, match=r"needs a value for \{due date\}"):
        program.named({})


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        (f"{HEAD}    fnid('Pay').tap()", 4, "`fnid`"),
        (f"{HEAD}    import socket", 4, "`socket`"),
        (f"{HEAD}    find(role='link')", 4, "Argument"),
        (f"{HEAD}    _phone({{}})", 4, "`_phone`"),
        (f"{HEAD}    yield 1", 4, "yield"),
        (f"{HEAD}    find(", 4, "never closed"),
        (f"{HEAD}    kind = 'pay'\n    commit(kind, find())", 5, "written out"),
        (f"{HEAD}    return {'-' * 100}1", 4, "nested"),
        (HEAD.replace("run()", "run(sum: float)") + "    pass", 3, "must be str, int"),
        (HEAD.replace("it", "{it}") + "    pass", 1, "does not take"),
        (f"{HEAD}    pass\nRESULTS = {{'sum': 'money'}}", 5, "RESULTS"),
        ("def run():\n    pass", 1, "docstring"),
        (HEAD + "    pass\n" * 20_000, 1, "larger than 128 KiB"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_refused_with_its_line(source, line, cause):
    with pytest.raises(ProgramError, match=cause) as mistake:
        checked_program(source)
    assert mistake.value.line == line


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("    while True:\n        pass", "computed for more than"),
        ("    return [0] * 10**10", "MiB of memory"),
        ("    while True:\n        press('back')", "more than 50 calls"),
        ("    return 'x' * 10**6", "larger than 256 KiB"),
        ("    return find()", "only texts, numbers"),
        ("    return Decimal(1) / 3", "too many digits"),
        ("    return open('notes.txt').read()", "only the library"),
        ("    import os\n    return os.getenv('HOME')", "only the library"),
        ("    if find('Pay'):\n        pass", r"add \.exists"),
        ("    find(matches='(a{900}){900}').tap()", "repeats something too often"),
    ],
)
def test_a_program_is_held_to_its_limits(body, cause, monkeypatch):
    monkeypatch.setattr(sandbox, "MAX_CALLS", 50)
    monkeypatch.setattr(sandbox, "COMPUTE_S", 0.5)
    with pytest.raises(ProgramError, match=cause):
        run_to_its_end(body)


def test_its_clock_stands_and_its_results_are_json():
    assert run_to_its_end("    return {'on': date.today(), 'sums': (Decimal('1.50'), Decimal(2))}") == {
        "on": "2027-01-02",
        "sums": [1.5, 2],
    }
