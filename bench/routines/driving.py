"""Drives a job through the MCP tools from a recording, which names elements by label and role and sees only turns."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from bench.routines.apps import App
from bench.routines.jobs import Job, Row, address
from bench.routines.rows import LIMITS, Result, conclude, follow, judged
from bench.routines.stage import Json, Refused, Stage

MOST_SCROLLS = 40
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(
    rf"(?P<number>\d+) (?P<role>\w+) (?:near )?(?P<label>{_QUOTED})?[^#=\[]*(?P<id>#\S+ )?(?:=(?P<value>{_QUOTED}))?"
    r".*\[(?P<box>-?\d+,-?\d+,-?\d+,-?\d+)\](?P<states>.*)"
)

Label = str | re.Pattern[str]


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
    box: tuple[int, ...]
    states: str

    def is_called(self, label: Label) -> bool:
        if isinstance(label, str):
            return label in (self.label, self.id, *self.label.split(" · "))
        return bool(label.search(self.label))

    def is_level_with(self, other: "Listed") -> bool:
        return self.box[1] < other.box[3] and other.box[1] < self.box[3]


def listed(briefing: str) -> list[Listed]:
    screen = briefing.rpartition("\n# Screen")[2].partition("\n\n# ")[0]
    return [
        Listed(
            int(line["number"]),
            line["role"],
            json.loads(line["label"]) if line["label"] else "",
            (line["id"] or "").strip(),
            json.loads(line["value"] or '""'),
            tuple(map(int, line["box"].split(","))),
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
        return [each for each in listed(self.briefing) if "covered" not in each.states and each.label != "Address"]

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

    def shown(
        self, label: Label | None, role: str | None = None, *, beside: Label | None = None, after: Label | None = None
    ) -> list[Listed]:
        """Those in view: level with the element `beside`, or later in the listing than the element `after`."""
        screen = self.screen
        found = [each for each in screen if label is None or each.is_called(label)]
        found = [each for each in found if each.role == role or (role is None and each.role not in ("field", "list"))]
        if anchor_label := beside or after:
            anchor = next((each for each in screen if each.is_called(anchor_label) and each.role != "field"), None)
            if anchor is None:
                return []
            if beside:
                return [each for each in found if each != anchor and each.is_level_with(anchor)]
            return [each for each in found if each.number > anchor.number]
        return found

    def seek(
        self,
        label: Label | None,
        role: str | None = None,
        *,
        beside: Label | None = None,
        after: Label | None = None,
        towards: str = "down",
    ) -> Listed | None:
        for _ in range(MOST_SCROLLS):
            if found := self.shown(label, role, beside=beside, after=after):
                return found[0]
            if not self.scroll(towards):
                break
        return None

    def find(self, label: Label | None, role: str | None = None, **where: str | re.Pattern[str]) -> Listed:
        if found := self.seek(label, role, **where):  # type: ignore[arg-type]
            return found
        raise Lost(f"No {role or 'element'} {label!r} {where or ''}")

    def scroll(self, direction: str, within: Listed | None = None) -> bool:
        """Whether anything moved."""
        before = self.screen
        self.act("scroll", direction=direction, element=within and within.number, effect="none")
        return self.screen != before

    def wait_for(self, label: Label, role: str | None = None) -> None:
        for _ in range(10):
            if self.shown(label, role):
                return
            self.act("wait", seconds=1)
        raise Lost(f"No {role or 'element'} {label!r} came")

    def open(self, app: App) -> None:
        self.act("open_link", url=self._stage.localised(address(app)), effect="none")

    def tap(self, label: Label | None, role: str | None = None, effect: str = "none", **where: Label) -> None:
        self.act("tap", element=self.find(label, role, **where).number, effect=effect)

    def type(self, label: Label | None, text: object, **where: Label) -> None:
        self.act("type", element=self.find(label, "field", **where).number, text=str(text), effect="none")

    def press(self, key: str) -> None:
        self.act("press", key=key, effect="none")

    def read(self, label: Label | None, role: str | None = None, **where: Label) -> str:
        element = self.find(label, role, **where)
        self.act("read", element=element.number)
        return element.value or element.label

    def ask_for_login(self) -> None:
        fields = [{"name": "username", "label": "User name"}, {"name": "password", "label": "Password"}]
        self.act("ask", control_type="need_login_details", question="Please sign in.", fields=fields)

    def type_secret(self, name: str, role: str) -> None:
        self.act("type", element=self.find(None, role).number, secret=name, effect="none")

    def sign_in(self, button: Label) -> None:
        """Does nothing when no password is asked for."""
        if self.shown(None, "password"):
            self.ask_for_login()
            self.type_secret("username", "field")
            self.type_secret("password", "password")
            self.tap(button, "button")


Recording = Callable[[Caller, Row], Json | None]  # returns the results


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
        except (Lost, Refused) as error:
            result.why = f"{error}\n{(caller.task.get('turn') or {}).get('briefing', '')}"
            stage.call("phone_task_cancel", task_id=caller.task["task_id"])
        else:
            conclude(stage, job, caller.task, result)

    return judged(stage, job, job.examples[number - 1], Result(job.name, number), work)
