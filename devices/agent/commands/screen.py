"""`handrail screen FILE…`: uiautomator dumps as the agent sees them, with the guard's verdicts."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from devices.agent.actions import Move, Tap, Type, risks
from devices.agent.guard import BadVocabulary, Guard, Verdict
from devices.agent.screen import Element, Screen
from devices.agent.screen.listing import listing
from devices.agent.screen.tree import UnreadableTree
from devices.agent.screen.uiautomator import MAX_DUMP_CHARS, read_dump
from devices.agent.secrets.scrubbing import Scrubber


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="handrail screen", description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE", help="from `adb exec-out uiautomator dump /dev/tty > FILE`")
    parser.add_argument("--locale", type=_tag, default="", metavar="TAG", help="the phone's language, such as pt-BR")
    parser.add_argument("--compact", action="store_true", help="print what a model is shown instead")
    options = parser.parse_intermixed_args(argv)
    try:
        guard = Guard()
    except BadVocabulary as error:
        return _fail(str(error))

    status = 0
    for file in options.files:
        try:
            screen = replace(_read(file), locale=options.locale)
        except OSError as error:
            status = _fail(f"{file} cannot be read: {error.strerror}")
        except UnreadableTree as error:
            status = _fail(f"{file} is not a uiautomator dump: {error}")
        else:
            shown = Scrubber().screen(screen, guard)
            heading = [f"==> {file} <=="] if len(options.files) > 1 else []
            for line in [*heading, *listing(shown)] if options.compact else _verdicts(file, screen, shown, guard):
                _print(line)
    return status


def _verdicts(file: str, screen: Screen, shown: Screen, guard: Guard) -> Iterator[str]:
    for element, safe in zip(screen.elements, shown.elements, strict=True):
        verdict = verdict_on(element, screen, guard)
        line = {
            "file": file,
            "index": element.index,
            "label": safe.label or safe.value or safe.id,
            "bounds": element.bounds,
            "guard": verdict.control_type if verdict else None,
            "kind": verdict.kind if verdict else None,
        }
        yield json.dumps(line, ensure_ascii=False)


def verdict_on(element: Element, screen: Screen, guard: Guard) -> Verdict | None:
    """The guard's verdict on typing into a field, scrolling a list, or tapping anything else."""
    if element.role == "list":
        return None
    index, point = element.index, screen.point_on(element)
    if element.role == "field":
        return guard.judge(Move(Type(element=index, text="text"), risks.Types(element, point, "text")), screen)
    return guard.judge(Move(Tap(element=index), risks.Touches(point)), screen)


def _tag(text: str) -> str:
    if not re.fullmatch(r"([A-Za-z]{2,3}([-_][\w.@#+-]+)?)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a language tag, such as de or pt-BR")
    return text


def _read(file: str) -> Screen:
    with Path(file).open("rb") as stream:
        content = stream.read(MAX_DUMP_CHARS + 1)
    if len(content) > MAX_DUMP_CHARS:
        raise UnreadableTree(f"it is larger than {MAX_DUMP_CHARS:,} bytes")
    return read_dump(content)


def _print(text: str) -> None:
    """Escapes what a terminal would obey, in a way that JSON reads back."""
    inert = "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
    sys.stdout.buffer.write(f"{inert}\n".encode())  # JSON is UTF-8, whatever the locale


def _fail(message: str) -> int:
    print(f"handrail screen: {message}", file=sys.stderr)
    return 1
