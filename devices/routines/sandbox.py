"""Runs a program from one call of the library to the next, with no access to the machine.

A paused program is only bytes, so a worker is held just while it computes.
"""

import ast
import atexit
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pydantic_monty as monty
from pydantic import JsonValue, ValidationError

from devices.protocol import explain
from devices.routines.calls import Call
from devices.routines.errors import ProgramError
from devices.values import json_bytes, storable_json

COMPUTE_S = 2  # between two calls
TOTAL_COMPUTE_S = 20
MEMORY_BYTES = 32 * 1024 * 1024
MAX_CALLS = 5000
MAX_CALL_BYTES = 64 * 1024
MAX_RESULT_BYTES = 256 * 1024
WORKERS = 4

LIBRARY = Path(__file__).with_name("library.py").read_text(encoding="utf-8")

_DIAGNOSTIC = re.compile(r"^main\.py:(\d+):\d+: error\[[\w-]+\] (.*)", re.MULTILINE)
_LINE_MARK = re.compile(r"\b_(?:at|truth)\((\d+)")


@dataclass(frozen=True)
class Paused:
    """A program that waits for the answer to a call."""

    call: Call
    state: bytes = field(repr=False)
    calls: int  # that it has made, this one included
    spent_s: float


@dataclass(frozen=True)
class Returned:
    data: JsonValue


def type_errors(source: str) -> list[ProgramError]:
    """Check a program against the library's types. `run` is not called."""
    options: dict[str, Any] = {"type_check": True, "type_check_stubs": LIBRARY, "type_check_format": "concise"}
    with _pool().checkout(limits=_limits(), **options) as session:
        try:
            session.feed_start(f"{source}\n")
        except monty.MontyTypingError as error:
            return [ProgramError(int(line), cause) for line, cause in _DIAGNOSTIC.findall(error.display())]
        except monty.MontySyntaxError as error:
            return [ProgramError(next((frame.line for frame in error.traceback()), 1), error.display("msg"))]
        except monty.MontyRuntimeError as error:
            if isinstance(error.exception(), NotImplementedError):  # Python that the sandbox lacks
                return [ProgramError(next((frame.line for frame in error.traceback()), 1), error.display("msg"))]
        except monty.MontyCrashedError:
            return [ProgramError(1, "it is too complicated to check")]
    return []


class Sandbox:
    """One run of a program. Its methods block while it computes, and raise `ProgramError`."""

    def __init__(self, source: str, arguments: Mapping[str, object], now: datetime) -> None:
        """The program's clock stands at `now`, so that running it again takes the same course."""
        self._code, self._arguments, self._now = _marked(source), dict(arguments), now

    def start(self) -> Paused | Returned:
        def begin(session: monty.MontySession) -> monty.SyncSnapshot:
            session.feed_run(LIBRARY)
            inputs = {"_arguments": self._arguments}
            return session.feed_start(self._code, inputs=inputs, print_callback=_discard)

        return self._compute(begin, None)

    def resume(self, paused: Paused, reply: JsonValue) -> Paused | Returned:
        def answer(session: monty.MontySession) -> monty.SyncSnapshot:
            snapshot = session.load_snapshot(paused.state, print_callback=_discard)
            assert isinstance(snapshot, monty.FunctionSnapshot)
            return snapshot.resume({"return_value": reply})

        return self._compute(answer, paused)

    def _compute(
        self, work: Callable[[monty.MontySession], monty.SyncSnapshot], before: Paused | None
    ) -> Paused | Returned:
        line, calls, spent_s = (before.call.line, before.calls, before.spent_s) if before else (1, 0, 0.0)
        policy: monty.OSPolicy = {"datetime": self._now, "sleep": "zero", "random_start": {"seed": 0}}
        try:
            with _pool().checkout(limits=_limits(), os_policy=policy, assert_message_annotations=False) as session:
                began = time.monotonic()
                at = work(session)
                spent_s += time.monotonic() - began
                if isinstance(at, monty.MontyComplete):
                    return Returned(_result(at.output, line))
                if not isinstance(at, monty.FunctionSnapshot) or at.function_name != "_phone" or len(at.args) != 1:
                    raise ProgramError(line, "a routine can reach only the library, and no file, setting or network")
                paused = Paused(_call(at.args[0], line), at.dump(), calls + 1, spent_s)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            raise ProgramError(self._line_of(error.traceback()) or line, _cause(error)) from None
        except monty.MontyError:
            raise ProgramError(line, "it took too much time or memory") from None
        if paused.calls > MAX_CALLS:
            raise ProgramError(paused.call.line, f"it made more than {MAX_CALLS:,} calls")
        if paused.spent_s > TOTAL_COMPUTE_S:
            raise ProgramError(paused.call.line, f"it computed for more than {TOTAL_COMPUTE_S} s in all")
        return paused

    def _line_of(self, frames: list[monty.Frame]) -> int | None:
        """Find the author's line by the last mark before the innermost frame that is in the program."""
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        marks = _LINE_MARK.findall("\n".join(self._code.split("\n")[: own[-1].line])) if own else []
        return int(marks[-1]) if marks else None


@cache
def _pool() -> monty.Monty:
    pool = monty.Monty(min_processes=0, max_processes=WORKERS, request_timeout=5 * COMPUTE_S, execution_clock="cpu")
    atexit.register(pool.__exit__)
    return pool.__enter__()


def _limits() -> monty.ResourceLimits:
    return {"max_turn_duration_secs": COMPUTE_S, "max_memory": MEMORY_BYTES, "max_recursion_depth": 200}


def _discard(stream: str, text: str) -> None:
    pass


def _cause(error: monty.MontyError) -> str:
    match error.exception():
        case TimeoutError():
            return f"it computed for more than {COMPUTE_S} s without a call"
        case MemoryError():
            return f"it needed more than {MEMORY_BYTES // 1024**2} MiB of memory"
    return str(error)[:500]


def _call(given: object, line: int) -> Call:
    try:
        call = Call.model_validate(given)
    except ValidationError as error:
        marked = given.get("line") if isinstance(given, dict) else None
        raise ProgramError(marked if isinstance(marked, int) else line, explain(error)) from None
    if len(call.model_dump_json()) > MAX_CALL_BYTES:
        raise ProgramError(call.line, f"the call is larger than {MAX_CALL_BYTES // 1024} KiB")
    return call


def _result(value: object, line: int) -> JsonValue:
    try:
        data = storable_json(_as_json(value))
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise ProgramError(line, f"what `run` returned {error}") from None
    if json_bytes(data) > MAX_RESULT_BYTES:
        raise ProgramError(line, f"what `run` returned is larger than {MAX_RESULT_BYTES // 1024} KiB")
    return data


def _as_json(value: object) -> JsonValue:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Decimal():
            if Decimal(repr(float(value))) != value:
                raise ValueError(f"holds {value:.20g}, which has too many digits for a number: round it, or use text")
            return int(value) if value.as_tuple().exponent == 0 else float(value)
        case date():
            return value.isoformat()
        case list() | tuple():
            return [_as_json(item) for item in value]
        case dict():
            return {str(key): _as_json(item) for key, item in value.items()}
    raise ValueError("may hold only texts, numbers, dates, lists and dictionaries")


@lru_cache(maxsize=32)
def _marked(source: str) -> str:
    """The program, with each statement and condition telling the library its line, and then the call of `run`."""
    return f"{ast.unparse(_LineMarks().visit(ast.parse(source)))}\nrun(**_arguments)"


class _LineMarks(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        match node:
            case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
                node.test = _tested(node.test)
            case ast.UnaryOp(op=ast.Not()):
                node.operand = _tested(node.operand)
            case ast.BoolOp():
                node.values = list(map(_tested, node.values))
            case ast.comprehension():
                node.ifs = list(map(_tested, node.ifs))
            case ast.ClassDef():  # its body may hold only definitions
                node.body = [each for each in node.body if not _LINE_MARK.match(ast.unparse(each))]
        if isinstance(node, ast.stmt):
            return [ast.Expr(ast.Call(ast.Name("_at"), [ast.Constant(node.lineno)], [])), node]
        return node


def _tested(test: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name("_truth"), [ast.Constant(test.lineno), test], []), test)
