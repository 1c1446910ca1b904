"""Drives a job through the MCP tools from a recording, which names elements by label and role and sees only turns."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile
from typing import TypedDict, Unpack

from bench.routines.apps import App
from bench.routines.jobs import Job, Row, address
from bench.routines.rows import LIMITS, Result, conclude, follow, judged
from bench.routines.stage import Stage
from bench.tools import Json, Refused

ADDRESS_BAR = 0
MOST_MOVES, MOST_WAITS = 40, 5
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(
    rf"(?P<number>\d+) (?P<role>\w+) (?:near )?(?P<label>{_QUOTED})?[^#=\[]*(?P<id>#\S+ )?(?:=(?P<value>{_QUOTED}))?"
    r".*\[-?\d+,-?\d+,-?\d+,-?\d+\](?P<states>.*)"
)

Label = str | re.Pattern[str]


class Where(TypedDict, total=False):
    after: Label  # later in the listing than this
    cell: str  # in a table's row, as `r3c`, or column, as `c2 `
    towards: str  # the way to scroll for it, if not down


class Lost(Exception):
    """The recording does not fit the screen."""


@dataclass(frozen=True)
class Listed:
    """A line of a briefing. It is called by any of its names, or by its `#id`."""

    number: int
    role: str
    label: str
    id: str
    value: str
    states: str

    def is_called(self, label: Label) -> bool:
        if isinstance(label, str):
            return label in (self.label, self.id, *self.label.split(" · "))
        return bool(label.search(self.label))

    @property
    def cell(self) -> str:
        return "".join(re.findall(r"r\d+c\d+ ", f"{self.states} "))

    @property
    def row(self) -> str:
        return self.cell[: self.cell.index("c") + 1]


def listed(briefing: str) -> list[Listed]:
    screen = briefing.rpartition("\n# Screen")[2].partition("\n\n# ")[0]
    return [
        Listed(
            int(line["number"]),
            line["role"],
            json.loads(line["label"]) if line["label"] else "",
            (line["id"] or "").strip(),
            json.loads(line["value"] or '""'),
            line["states"],
        )
        for line in map(_LINE.fullmatch, screen.splitlines())
        if line
    ]


class Caller:
    """What a recording acts through. It scrolls to what is out of view, as the model that made it did."""

    def __init__(self, stage: Stage, task: Json, result: Result) -> None:
        self._stage, self._result = stage, result
        self.task = follow(stage, task, result)

    @property
    def briefing(self) -> str:
        if not self.task.get("turn"):
            raise Lost(f"The task has ended: {self.task['error']}")
        return str(self.task["turn"]["briefing"])

    @property
    def screen(self) -> list[Listed]:
        return [each for each in listed(self.briefing) if "covered" not in each.states and each.number != ADDRESS_BAR]

    def act(self, name: str, **arguments: object) -> None:
        """A question counts as needed if the recording says that this action commits something."""
        if not self.task.get("turn"):
            raise Lost(f"The task has ended: {self.task['error']}")
        asked = len(self._result.questions)
        action = {"name": name, **arguments}
        turn = {"task_id": self.task["task_id"], "turn": self.task["turn"]["number"]}
        self.task = follow(self._stage, self._stage.call("phone_task_act", **turn, action=action), self._result)
        for question in self._result.questions[asked:]:
            question["needed"] = arguments.get("effect", "none") != "none"

    def shown(self, label: Label | None, role: str | None = None, **where: Unpack[Where]) -> list[Listed]:
        """Those in view. Without a role, it is a text or a button."""
        screen = self.screen
        if "after" in where:
            screen = list(dropwhile(lambda each: not each.is_called(where["after"]), screen))[1:]
        if "cell" in where:
            screen = [each for each in screen if where["cell"] in each.cell]
        roles = [role] if role else ["text", "button"]
        return [each for each in screen if each.role in roles and (label is None or each.is_called(label))]

    def find(self, label: Label | None, role: str | None = None, **where: Unpack[Where]) -> Listed:
        """The first that shows, after scrolling on for it, or else waiting."""
        waits = 0
        for _ in range(MOST_MOVES):
            if found := self.shown(label, role, **where):
                return found[0]
            if not self.scroll(where.get("towards", "down")):
                if (waits := waits + 1) > MOST_WAITS:
                    break
                self.act("wait", seconds=1)
        raise Lost(f"No {role or 'element'} {label!r} {where or ''}")

    def wait_for(self, label: Label | None, role: str | None = None, **where: Unpack[Where]) -> None:
        for _ in range(MOST_WAITS):
            if self.shown(label, role, **where):
                return
            self.act("wait", seconds=1)
        raise Lost(f"No {role or 'element'} {label!r} came")

    def scroll(self, direction: str) -> bool:
        """Scroll the innermost list that says it has more that way. False if none does."""
        top = [each for each in self.screen if "pop-up" in each.states] or self.screen
        lists = [each for each in top if each.role == "list" and direction in each.states.split()]
        if lists:
            self.act("scroll", direction=direction, element=lists[-1].number, effect="none")
        return bool(lists)

    def open(self, app: App) -> None:
        self.act("open_link", url=self._stage.localised(address(app)), effect="none")

    def tap(self, label: Label | None, role: str | None = None, effect: str = "none", **where: Unpack[Where]) -> None:
        self.act("tap", element=self.find(label, role, **where).number, effect=effect)

    def type(self, label: Label | None, text: object, **where: Unpack[Where]) -> None:
        self.act("type", element=self.find(label, "field", **where).number, text=str(text), effect="none")

    def press(self, key: str) -> None:
        self.act("press", key=key, effect="none")

    def read(self, label: Label | None, role: str | None = None, **where: Unpack[Where]) -> str:
        element = self.find(label, role, **where)
        self.act("read", element=element.number)
        return element.value or element.label

    def ask_for_login(self, *names: str) -> None:
        fields = [{"name": name, "label": name.title()} for name in names]
        self.act("ask", control_type="need_login_details", question="Please sign in.", fields=fields)

    def type_secret(self, name: str, role: str) -> None:
        self.act("type", element=self.find(None, role).number, secret=name, effect="none")

    def sign_in(self, button: Label) -> None:
        """Does nothing when no password is asked for."""
        if self.shown(None, "password"):
            self.ask_for_login("username", "password")
            self.type_secret("username", "field")
            self.type_secret("password", "password")
            self.tap(button, "button")


Recording = Callable[[Caller, Row], Json | None]  # returns the results


def start_afresh(stage: Stage, job: Job) -> None:
    """Put the job's records back and close the browser's tabs, so that no job depends on the one before it."""
    stage.reset(job)
    caller = Caller(stage, stage.call("phone_run_task", prompt="Restart the browser", drive=True), Result(job.name, 0))
    caller.act("open_app", app="com.android.chrome", restart=True, effect="none")
    caller.act("finish", success=True, summary="Done.")


def drive(stage: Stage, job: Job, recording: Recording, number: int) -> Result:
    """Drive the example of that number, from 1, and judge it like any row."""

    def work(row: Row, result: Result) -> None:
        prompt = stage.localised(job.prompt).format_map(job.written(row))
        task = stage.call("phone_run_task", prompt=prompt, drive=True, output_schema=job.output_schema, **LIMITS)
        caller = Caller(stage, task, result)
        try:
            data = recording(caller, row)
            caller.act("finish", success=True, summary="Done.", data=data)
            if caller.task.get("turn"):
                raise Lost("The finish was refused")
        except (Lost, Refused, ValueError) as error:  # the last, when a text is not the figure that it was
            result.why = f"{error}\n{(caller.task.get('turn') or {}).get('briefing', '')}"
            stage.call("phone_task_cancel", task_id=caller.task["task_id"])
        else:
            conclude(stage, caller.task, result)

    return judged(stage, job, job.examples[number - 1], Result(job.name, number), work)
