"""Follows a remote job from a terminal: shows its steps, and gets its questions answered."""

import sys
from typing import Literal

from devices.agent.commands import terminal
from devices.agent.commands.terminal import show
from devices.agent.mcp_client.remote_job import RemoteJob
from devices.agent.mcp_client.replies import Refusal
from devices.agent.mcp_client.views import StepView, TaskView
from devices.agent.racing import unless

OnQuestion = Literal["ask", "wait", "exit"]

WAITING_FOR = {
    "device_busy": "Waiting: someone is using the phone.",
    "device_paused": "Waiting: the phone is paused.",
    "device_offline": "Waiting: the phone is offline.",
}
STILL_OPEN = ("device_busy", "device_offline", "invalid_argument")


class TaskFollower:
    def __init__(self, remote_job: RemoteJob, on_question: OnQuestion) -> None:
        self.steps: list[StepView] = []
        self._remote_job = remote_job
        self._on_question = on_question
        self._notice: str | None = None

    async def follow(self) -> TaskView:
        """Follow the job to its end, and return the view of its last task."""
        while True:
            view = await self._poll()
            if view.completed and not (view.asks and await self._get_answer(view)):
                return view

    async def _poll(self) -> TaskView:
        view = await self._remote_job.watch()
        for step in view.steps:
            self.steps.append(step)
            show(f"{len(self.steps):3}  {' '.join(step.summary.split())}")
        notice = "Paused, until someone resumes it." if view.paused else WAITING_FOR.get(view.waiting_for or "")
        if notice and notice != self._notice:
            show(notice)
        self._notice = notice
        return view

    async def last_look(self) -> TaskView:
        """The newest task's view, after a cancel. If a reviewer has just answered, only that knows what was done."""
        while continuation := (view := await self._poll()).continuation_task_id:
            self._remote_job.move_to(continuation)
        return view

    async def _get_answer(self, view: TaskView) -> bool:
        """Get the question answered, here or elsewhere. Returns whether the job has moved on to a continuation."""
        if view.continuation_task_id:  # as a stored login does, before anyone can be asked
            show(f"Answered elsewhere: {view.question.prompt.splitlines()[0]}")
            self._remote_job.move_to(view.continuation_task_id)
            return True
        link = view.handoff and view.handoff.url
        if self._on_question == "ask" and not _settled(view):
            show("\nThe phone needs you." + (f" You can also answer at {link}" if link else ""))
            if await self._ask_here(view):
                return True
        else:
            show(f"\nThe phone needs a person: {view.question.prompt}")
            if not _settled(view):
                if self._on_question == "exit" or not link:
                    return False
                show(f"Waiting for an answer at {link}")
        if continuation := (await self._until_settled()).continuation_task_id:
            show("Answered elsewhere.")
            self._remote_job.move_to(continuation)
            return True
        show("The question was closed with no answer.")
        return False

    async def _ask_here(self, view: TaskView) -> bool:
        """Ask at this terminal, and send the answer. False if the question is, or has to be, settled elsewhere."""
        question, link = view.question, view.handoff and view.handoff.url
        while True:
            _discard_typed_input()
            if not (answer := await unless(self._until_settled(), terminal.ask(question))):
                return False
            try:
                await self._remote_job.answer(answer, question.control_type)
            except Refusal as refusal:
                if refusal.code == "reviewer_required":
                    show(f"Only a person in the console may give this answer. Waiting for one at {link}")
                    return False
                show(f"Your answer was not used. {refusal}")
                if refusal.code in STILL_OPEN:
                    continue
                if view.handoff is None:  # this server does not say when a question closes
                    raise
                return False
            return True

    async def _until_settled(self) -> TaskView:
        while not _settled(view := await self._remote_job.watch()):
            pass
        return view


def _settled(view: TaskView) -> bool:
    return bool(view.continuation_task_id or (view.handoff and view.handoff.state == "closed"))


def _discard_typed_input() -> None:
    """Drop what has been typed, so that a "yes" from before the question does not answer it."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
