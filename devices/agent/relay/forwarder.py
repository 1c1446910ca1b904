"""Carries one task upstream, and its steps and outcome back."""

import asyncio
import base64
from dataclasses import replace

from pydantic import BaseModel, ValidationError

from devices import protocol
from devices.agent.mcp_client import remote_job
from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.remote_job import RemoteJob
from devices.agent.mcp_client.replies import Refusal, UpstreamError
from devices.agent.mcp_client.views import Result, StepView, TaskView
from devices.agent.racing import unless
from devices.agent.reports import Done, Failure, Outcome, StepReport
from devices.agent.run import OutOfSteps, Run
from devices.protocol import Continues

LONGEST_RUN_S = 900  # the task's own limit is kept by our server, which then drops it
MAX_INSTRUCTION_CHARS = 10_000


class Memo(BaseModel):
    """Where a question was asked. Our server keeps it, so an answer can outlive the relay's process."""

    session_id: str | None
    task_id: str | None
    guidance: list[str]


class Forwarder:
    def __init__(self, upstream: Upstream, device_id: str, run: Run) -> None:
        self.remote_job = RemoteJob(upstream)
        self.has_answered = False  # whether it has taken over the upstream job that asked
        self._upstream = upstream
        self._device_id = device_id
        self._run = run
        self._guidance: list[str] = []  # not yet upstream

    async def carry(self) -> Outcome:
        await self._stand_still()
        while True:
            try:
                await self._begin()
                break
            except Refusal as refusal:
                if refusal.code not in ("device_busy", "device_offline"):
                    raise
            await asyncio.sleep(remote_job.POLL_S)
            await self._stand_still()
        return await self._outcome(await self._follow())

    async def _stand_still(self) -> None:
        """Wait out a pause. The link reports one meanwhile, so call this only when the phone cannot move."""
        try:
            self._guidance += await self._run.checkpoint()
        finally:
            self._run.acting = True

    async def _begin(self) -> None:
        task = self._run.task
        if task.continues:
            return await self._pass_on_answer(task.continues)
        await self.remote_job.start(
            task.prompt, self._device_id, displace=False, per_call_timeout_s=LONGEST_RUN_S, max_steps=task.max_steps
        )

    async def _pass_on_answer(self, continues: Continues) -> None:
        if self.remote_job.task_id is None:
            try:
                memo = Memo.model_validate(continues.memo)
            except ValidationError:
                raise UpstreamError("The question that this task answers did not come from there.") from None
            self.remote_job = RemoteJob(self._upstream, memo.session_id, memo.task_id)
            self._guidance[:0] = memo.guidance
            self.has_answered = True
        try:
            await self.remote_job.answer(continues.answer, continues.control_type)
        except Refusal as refusal:
            if refusal.code == "handoff_already_answered":
                self.remote_job = RemoteJob(self._upstream)  # it is in other hands now, so not ours to stop
            raise

    async def _follow(self) -> TaskView:
        """Report the upstream task's steps until it ends, and pass pauses and guidance on.

        Guidance travels as a pause and a resume's instruction. As a message it could land just after the task asked
        to pay, and be taken for the answer.
        """
        run = self._run
        holding = False  # whether the pause upstream is ours
        while True:
            self._guidance += run.take_guidance()
            if not holding and (run.pause_asked or self._guidance):
                holding = True
                await self.remote_job.pause()
            elif holding and not (run.pause_asked or self._guidance):
                holding = False
                await self.remote_job.resume()

            view = await self._unless_steered()
            if view is None:
                continue
            await self._report_steps(view)
            if view.paused and holding and run.pause_asked:
                view = await unless(self._stand_still(), self._moved_by_others()) or view
                holding = view.paused
                await self._report_steps(view)
            if view.completed:
                return view
            if view.paused and holding and not run.pause_asked:
                holding = False
                await self._resume_with_guidance()

    async def _unless_steered(self) -> TaskView | None:
        run = self._run
        before = run.pause_asked, run.guidance_id
        return await unless(run.until(lambda: (run.pause_asked, run.guidance_id) != before), self.remote_job.watch())

    async def _moved_by_others(self) -> TaskView:
        while (view := await self.remote_job.watch()).paused and not view.steps:
            pass
        return view

    async def _resume_with_guidance(self) -> None:
        count = len(self._guidance)
        while count > 1 and len("\n".join(self._guidance[:count])) > MAX_INSTRUCTION_CHARS:
            count -= 1
        if await self.remote_job.resume("\n".join(self._guidance[:count]) or None):
            del self._guidance[:count]

    async def _report_steps(self, view: TaskView) -> None:
        steps, view.steps = view.steps, []
        room = self._run.task.max_steps - self._run.steps_taken
        for step in await asyncio.gather(*map(self._step, steps[:room])):
            self._run.report(step)
        if len(steps) > room and not view.completed:
            raise OutOfSteps(self._run.task.max_steps)

    async def _step(self, step: StepView) -> StepReport:
        action = step.action and step.action[: protocol.MAX_NAME_CHARS]
        return StepReport(step.summary, action, step.thought, screenshot=await self._picture(step.screenshot_url))

    async def _picture(self, url: str | None) -> str | None:
        image = url and await self._upstream.download(url, protocol.MAX_SCREENSHOT_BYTES)
        return base64.b64encode(image).decode() if image and image.startswith(b"\xff\xd8\xff") else None

    async def _outcome(self, view: TaskView) -> Outcome:
        if view.terminal == "ok":
            result = view.result or Result()
            if result.outcome == "not_carried_out":
                return Failure(
                    f"The upstream service did not carry out what was approved. It said: {result.summary}",
                    data=result.data,
                )
            return Done(
                result.summary, result.data, declined=result.outcome == "declined", skipped=result.outcome == "skipped"
            )
        if view.asks:
            screenshot = await self._picture(view.handoff.screenshot_url if view.handoff else None)
            guidance = self._guidance + self._run.take_guidance()
            memo = Memo(session_id=self.remote_job.session_id, task_id=self.remote_job.task_id, guidance=guidance)
            return replace(view.question, screenshot=screenshot, memo=memo.model_dump())
        # A phone can report only these two failures, so the message names the real one.
        message = f"The upstream service ended the task as {view.ending}"
        failure = Failure(message, data=view.error.data if view.error else None)
        return replace(failure, terminal="iteration_limit") if view.terminal == "iteration_limit" else failure
