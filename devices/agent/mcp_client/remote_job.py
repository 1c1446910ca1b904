"""One prompt on a server: its task, and the continuations that answers create."""

import asyncio
import time
import uuid
from contextlib import suppress
from functools import partial

from devices.agent.mcp_client.client import Upstream
from devices.agent.mcp_client.replies import Json, NoReply, Refusal, UpstreamError
from devices.agent.mcp_client.views import FREE_ANSWER, DeviceView, Session, StepView, TaskPage, TaskView
from devices.consent import SECRET_ANSWERS, kind_of_text
from devices.protocol import Answer, ControlType

POLL_S = 1  # the monitor does not return for a step, so a short wait is what keeps steps live
SESSION_TTL_S = 7 * 24 * 60 * 60

NOT_APPROVED = "This is not an approval. The person wrote: "


class RemoteJob:
    """A job in a session of its own, so that a task whose id was lost can be found there, or stopped with it."""

    def __init__(self, upstream: Upstream, session_id: str | None = None, task_id: str | None = None) -> None:
        self.upstream = upstream
        self.session_id = session_id
        self.task_id = task_id
        self._steps_seen = 0
        self._numbered = False
        self._last = TaskView()

    async def start(self, prompt: str, device_id: str | None, *, displace: bool, **limits: object) -> None:
        upstream = self.upstream
        if self.session_id is None:
            ttl = upstream.if_taken("phone_session_start", ttl_s=SESSION_TTL_S)
            opened = await upstream.call("phone_session_start", device_id=device_id, **ttl)
            self.session_id = Session.read(opened).session_id
        if not displace and not upstream.takes("phone_run_task", "displace"):
            device = DeviceView.read(await upstream.call("phone_device_status", device_id=device_id))
            if device.active_task_id:
                raise Refusal("device_busy", f"Another task ({device.active_task_id}) is live on the phone.")
        extras = upstream.if_taken("phone_run_task", displace=displace, idempotency_key=str(uuid.uuid4()), **limits)
        await self._create("phone_run_task", "task_id", {"prompt": prompt, "device_id": device_id, **extras})

    async def answer(self, answer: Answer, control_type: ControlType) -> None:
        text_only = not self.upstream.takes("phone_task_message", "approved")
        arguments = as_arguments(answer, control_type, text_only=text_only)
        send = partial(
            self._create, "phone_task_message", "continuation_task_id", {"task_id": self.task_id, **arguments}
        )
        try:
            await send()
        except Refusal as refusal:
            if refusal.code != "question_not_seen":
                raise
            await send()  # whoever answered did see this question, though under another key

    def move_to(self, task_id: str) -> None:
        self.task_id, self._steps_seen, self._last = task_id, 0, TaskView()

    async def watch(self) -> TaskView:
        """One call of the monitor. The view holds only the steps that no earlier call gave."""
        began = time.monotonic()
        since = self._steps_seen if self._numbered else None
        view = await self._about_task("phone_task_monitor", timeout_s=POLL_S, include_steps=True, since_step=since)
        if (view.status, view.terminal) == (self._last.status, self._last.terminal):
            # The monitor returns at once for a task that is paused or awaits an answer.
            await asyncio.sleep(began + POLL_S - time.monotonic())
        self._last = view
        view.steps = self._unseen(view.steps)
        return view

    def _unseen(self, steps: list[StepView]) -> list[StepView]:
        """The steps that are new. A server may ignore `since_step`, and may not number its steps."""
        if steps and all(step.step_number for step in steps):
            self._numbered = True
            unseen = [step for step in steps if (step.step_number or 0) > self._steps_seen]
            self._steps_seen = max(self._steps_seen, *(step.step_number or 0 for step in steps))
        else:
            unseen = steps[self._steps_seen :]
            self._steps_seen += len(unseen)
        return unseen

    async def pause(self) -> None:
        await self._steer("phone_task_pause")

    async def resume(self, instruction: str | None = None) -> bool:
        """Let the task go on. False if it had already ended, and so never got the instruction."""
        return await self._steer("phone_task_resume", instruction=instruction)

    async def stop(self, reason: str) -> None:
        """Cancel the task if it is live. Then end the session, which closes a question asked meanwhile."""
        if self.task_id and not self._last.completed:
            with suppress(Refusal):
                await self._steer("phone_task_cancel", reason=reason)
        if self.session_id:
            with suppress(Refusal):
                await self.upstream.call("phone_session_end", session_id=self.session_id)

    async def _steer(self, tool: str, **arguments: object) -> bool:
        try:
            return not (await self._about_task(tool, **arguments)).completed
        except Refusal:
            if (await self._about_task("phone_task_status")).completed:
                return False
            raise

    async def _about_task(self, tool: str, **arguments: object) -> TaskView:
        ids = {"task_id": self.task_id, "session_id": self.session_id}
        return TaskView.read(await self.upstream.call(tool, repeatable=True, **ids, **arguments))

    async def _create(self, tool: str, id_key: str, arguments: Json) -> None:
        """Make a call that creates a task. Only a server that recognises a repeat is ever sent one."""
        repeatable = self.upstream.takes("phone_run_task", "idempotency_key")
        known = None if repeatable else await self._task_ids()
        reply: Json = {}
        with suppress(NoReply):
            reply = await self.upstream.call(tool, repeatable=repeatable, session_id=self.session_id, **arguments)
        if task_id := reply.get(id_key):
            return self.move_to(str(task_id))
        if known is not None:  # the reply was lost, but the session may show the task
            new = (await self._task_ids() or set()) - known
            if len(new) == 1:
                return self.move_to(new.pop())
        raise NoReply(f"The server did not confirm {tool}, and it is not safe to send again.")

    async def _task_ids(self) -> set[str] | None:
        """The ids of the session's tasks, or None if the server will not say."""
        try:
            page = TaskPage.read(await self.upstream.call_once("phone_task_list", session_id=self.session_id))
        except UpstreamError:
            return None
        return {task.task_id for task in page.tasks if task.session_id in (None, self.session_id)}


def as_arguments(answer: Answer, control_type: ControlType, *, text_only: bool) -> Json:
    """An answer for `phone_task_message`. That has no `kind`, so the words are chosen to be read as the same kind."""
    is_secret = control_type in SECRET_ANSWERS
    text, fields = answer.text or "", dict(answer.fields)
    if answer.kind == "by_hand":
        text = f"done\n{text}".strip() if control_type == "message_user" else "done"
    elif control_type == "needs_confirmation" and answer.approved is None:
        text = NOT_APPROVED + text  # or the server could find a yes where nobody gave one
    elif is_secret and text and kind_of_text(text, control_type) != "text" and not text_only:
        text, fields = "", {FREE_ANSWER.name: text} | fields  # as a field, a CAPTCHA's "done" is typed
    if control_type == "message_user" and list(fields) == [FREE_ANSWER.name] and text_only:
        text = "\n".join(filter(None, [text, fields.pop(FREE_ANSWER.name)]))
    if not text_only:
        return {"text": text or None, "approved": answer.approved, "fields": fields or None}

    lines = [text, *(f"{name}: {value}" for name, value in fields.items())]
    if answer.approved is False:
        lines.insert(0, "no")
    elif answer.approved and not (is_secret and any(lines)):  # or it would be typed with the password
        lines.insert(0, "done" if is_secret else "yes")
    return {"text": "\n".join(dict.fromkeys(filter(None, lines)))}
