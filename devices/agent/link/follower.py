"""Brings the phone in line with its assignment. "Rule N" is of the phone's side in docs/reference/phone-protocol.md."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from devices import protocol
from devices.agent.reports import Done, Failure, Outcome, Question, StepReport, TurnReport, Unreportable, as_report
from devices.agent.run import Run, Worker, outcome_of
from devices.protocol import AssignedTask, Message

log = logging.getLogger(__name__)

ORPHANED = "The agent lost track of this task, most likely in a restart, and will not risk repeating a step."
ENDINGS: dict[type, str] = {Done: "is done", Failure: "failed", Question: "needs a person"}


@dataclass
class LiveTask:
    """A task that this agent has begun, until the assignment no longer names it."""

    run: Run
    unreported: deque[StepReport | TurnReport | Outcome] = field(default_factory=deque)
    over: bool = False  # its outcome is decided
    confirmed_guidance: int = 0  # on this socket
    last_seq: int = 1  # the highest that has been used


class Follower:
    def __init__(self, worker: Worker, name: str) -> None:
        self._worker = worker
        self._name = name
        self._runner = secrets.token_hex(8)
        self._send: Callable[[Message], None] | None = None  # set from a socket's first assignment
        self._task: AssignedTask | None = None
        self._offer: AssignedTask | None = None  # only the pending assignment carries `continues`
        self._offer_unanswered = False
        self._live: LiveTask | None = None
        self._working: asyncio.Task[None] | None = None  # outlives a dropped task by at most one action
        self._in_flight: protocol.Report | None = None
        self._in_flight_sent = False  # on this socket
        self._late_steps: deque[protocol.Report] = deque()
        self._other_users = 0
        self.busy = False
        self.idle = asyncio.Event()
        self.idle.set()

    def follow(self, task: AssignedTask | None, send: Callable[[Message], None]) -> None:
        self._send, self._task = send, task
        task_id = task.task_id if task else None

        if (report := self._in_flight) and report.task_id != task_id:
            self._in_flight = None
            if isinstance(report, protocol.Stepped) and not self._in_flight_sent:
                self._late_steps.append(report)
        elif report and task and task.last_seq >= report.seq:
            self._in_flight = None

        if self._live and self._live.run.task.task_id != task_id:
            self._drop(self._live)

        self._offer_unanswered = task is not None and task.status == "pending"
        if self._offer_unanswered:
            self._offer = task
        elif task and task.runner == self._runner and self._offer and self._offer.task_id == task_id:
            self._begin(self._offer)
        self.advance()

    def cut_off(self) -> None:
        self._send = None
        self._in_flight_sent = False
        if self._live:
            self._live.confirmed_guidance = 0
        self.advance()

    def refused(self, reason: str) -> None:
        """Fail the task whose report the server has refused (rule 9). If that is refused too, it is not sent again."""
        report = self._in_flight
        if report is None or not self._in_flight_sent:
            return
        failure = self._give_up(report.task_id, report.seq, reason)
        if not (isinstance(report, protocol.Failed) and report.message == failure.message):
            self._in_flight, self._in_flight_sent = failure, False

    @property
    def task_has_the_screen(self) -> bool:
        """Whether a task keeps a person from using the phone. A paused one does not."""
        paused = self._live is not None and self._task is not None and self._task.status == "paused"
        return not (self.idle.is_set() or paused)

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """While something else touches the phone, no task starts or moves."""
        self._other_users += 1
        try:
            self.advance()
            yield
        finally:
            self._other_users -= 1
            self.advance()

    async def close(self) -> None:
        self.cut_off()
        if working := self._working:
            working.cancel()
            await asyncio.wait([working])

    def advance(self) -> None:
        """Send whatever is due, then let the worker move or hold it. Safe to call at any time."""
        task, live = self._task, self._live
        if live and task:
            live.run.steer(pause=task.pause or task.status == "paused", guidance=task.guidance, action=task.action)
        if self._send:
            while self._late_steps:
                self._send(self._late_steps.popleft())
            if task:
                self._confirm_guidance(task, self._send)
                self._report(task, self._send)
        if live:  # rule 4
            live.run.hold(bool(self._send is None or self._in_flight or live.unreported or self._other_users))
        if live or self._working:
            self.idle.clear()
        else:
            self.idle.set()

    def _confirm_guidance(self, task: AssignedTask, send: Callable[[Message], None]) -> None:
        """Confirm new guidance (rule 8). What comes after the outcome is left to pass to a continuation."""
        live = self._live
        if live and not live.over and task.guidance and live.confirmed_guidance < live.run.guidance_id:
            live.confirmed_guidance = live.run.guidance_id
            send(protocol.Received(task_id=task.task_id, guidance_id=live.run.guidance_id))

    def _report(self, task: AssignedTask, send: Callable[[Message], None]) -> None:
        if task.status != "pending":
            if self._in_flight is None:  # rule 3
                self._in_flight, self._in_flight_sent = self._next_report(task), False
        elif not isinstance(self._in_flight, protocol.Failed):  # rule 2
            if not self._offer_unanswered or self.busy or self._working or self._other_users:
                return
            self._offer_unanswered = False
            self._in_flight = protocol.Started(task_id=task.task_id, seq=1, runner=self._runner)
            self._in_flight_sent = False
        if self._in_flight and not self._in_flight_sent:
            self._in_flight_sent = True
            if self._live:
                self._live.last_seq = self._in_flight.seq
            send(self._in_flight)

    def _next_report(self, task: AssignedTask) -> protocol.Report | None:
        live, seq = self._live, task.last_seq + 1
        if live is None:  # rule 7
            return protocol.Failed(task_id=task.task_id, seq=seq, message=ORPHANED, lost_track=True)
        if live.unreported:
            try:
                return as_report(live.unreported.popleft(), task.task_id, seq)
            except Unreportable as reason:
                return self._give_up(task.task_id, seq, str(reason))
        if task.status == "running" and task.pause and not live.run.acting:  # rule 5
            return protocol.Paused(task_id=task.task_id, seq=seq)
        return None

    def _give_up(self, task_id: str, seq: int, reason: str) -> protocol.Failed:
        if live := self._live:
            live.over = True
            live.unreported.clear()
            live.run.drop()
        message = f"The agent's report could not be stored: {reason[:1000]}"
        return protocol.Failed(task_id=task_id, seq=seq, message=message, lost_track=True)

    def _begin(self, offer: AssignedTask) -> None:
        log.info("%s: task %s started", self._name, offer.task_id)
        self._offer = None

        def tell(news: StepReport | TurnReport) -> None:
            self._tell(live, news)

        live = LiveTask(Run(offer, tell, self.advance, tell))
        self._live = live
        self._working = asyncio.create_task(self._work(live))

    async def _work(self, live: LiveTask) -> None:
        outcome = await outcome_of(self._worker, live.run)
        log.info("%s: task %s %s", self._name, live.run.task.task_id, ENDINGS.get(type(outcome), "was dropped"))
        self._working = None
        self._tell(live, outcome or Failure("The agent gave the task up.", lost_track=True))

    def _tell(self, live: LiveTask, news: StepReport | TurnReport | Outcome) -> None:
        if live is not self._live:
            self._keep_if_step(live, news)
        elif not live.over:
            live.unreported.append(news)
            live.over = not isinstance(news, StepReport | TurnReport)
        self.advance()

    def _drop(self, live: LiveTask) -> None:
        """Give up a task that the assignment no longer names (rule 6), but still report its steps."""
        self._live = None
        live.run.drop()
        for news in live.unreported:
            self._keep_if_step(live, news)

    def _keep_if_step(self, live: LiveTask, news: StepReport | TurnReport | Outcome) -> None:
        if isinstance(news, StepReport):
            live.last_seq += 1
            with suppress(Unreportable):
                self._late_steps.append(as_report(news, live.run.task.task_id, live.last_seq))
