"""Makes the reports of a task's steps and of its end: with pictures, records and costs, and without secrets."""

from dataclasses import replace

from devices.agent.context import Context
from devices.agent.drivers.base import DriverError
from devices.agent.guard.meaning import Meaning
from devices.agent.planning import Planning, TakenStep
from devices.agent.reports import Done, Outcome, Question, StepReport
from devices.agent.routine.recorder import Recorder
from devices.agent.view import View
from devices.protocol import MAX_TEXT_CHARS
from devices.values import clip

STEP_CHARS = 2000  # of a step's summary, and of its thought


class Reporter:
    def __init__(self, context: Context, planning: Planning, recorder: Recorder) -> None:
        self._context, self._memory, self._scrubber = context, context.memory, context.scrubber
        self._planning, self._recorder = planning, recorder
        self._servers_names = context.servers_names

    async def step(self, taken: TakenStep) -> StepReport:
        context, action = self._context, taken.move.action
        before, after = context.guard.read(taken.before.screen), self._page_for_trial(taken.after)
        login_news = context.vault.note_step(taken.move, before, after)
        tokens, calls = self._planning.meter.take()
        return StepReport(
            summary=clip(taken.done, STEP_CHARS) + taken.remark,
            action=action.name,
            thought=clip(self._scrubber.text(action.thought), STEP_CHARS) or None,
            screenshot=await taken.after.screenshot() if taken.after else None,
            confirmed=taken.confirmed,
            tokens=tokens,
            model_calls=calls,
            login_news=login_news or None,
            sealed_names=self._new_names(),
        )

    async def ending(self, outcome: Outcome, view: View | None) -> Outcome:
        """`view` is the last reading of the screen."""
        tokens, calls = self._planning.meter.take()
        outcome = replace(
            outcome,
            tokens=tokens,
            model_calls=calls,
            fell_back_at=self._planning.fell_back_at,
            login_news=self._context.keyring.trial.news(self._page_for_trial(view)) or None,
            sealed_names=self._new_names(),
        )
        if view and (self._context.task.routine or isinstance(outcome, Done)):
            found = self._scrubber.json(outcome.data) if isinstance(outcome, Done) else None
            outcome = replace(outcome, record=self._planning.with_line(self._recorder.screen(view, found)).to_json())
        if isinstance(outcome, Question):
            return await self._question(outcome, view)
        data = self._scrubber.json(outcome.data)
        if isinstance(outcome, Done):
            declined = bool(self._memory.declined)
            return replace(outcome, summary=self._last_words(outcome.summary), data=data, declined=declined)
        return replace(outcome, message=self._last_words(outcome.message), data=data)

    async def _question(self, question: Question, view: View | None) -> Question:
        context = self._context
        self._memory.sealed_marks = context.seal.close(context.keyring.hashes)
        screenshot = await self._picture_for_question(view) if view else None
        for text in context.run.take_guidance():  # already confirmed, so the server will not send it again
            self._memory.add_guidance(self._scrubber.text(text))
        login = question.login and context.vault.give_back_unsent(question.login)
        return replace(question, screenshot=screenshot, memo=self._memory.to_memo(), login=login)

    async def _picture_for_question(self, view: View) -> str | None:
        held = self._memory.pending.held if self._memory.pending else None
        try:
            view = await self._context.observer.pictured(view)
            return await (view.screenshot(held.box, held.marks) if held else view.screenshot())
        except DriverError:  # the question stands without one
            return None

    def _last_words(self, words: str) -> str:
        """With what was declined or left undone, whatever the planner has said of it."""
        notes = [f"\nNot done, because it was declined: {declined.what}" for declined in self._memory.declined]
        if approval := self._memory.approval:
            notes.append(f"\nApproved, but not carried out by the agent: {approval.what}")
        undone = "".join(notes)
        return clip(self._scrubber.text(words), MAX_TEXT_CHARS - len(undone)) + undone

    def _page_for_trial(self, view: View | None) -> Meaning | None:
        """What the screen means, while the job has a stored login to report on."""
        trial = self._context.keyring.trial
        return self._context.guard.read(view.screen) if view and (trial.unsent or trial.sent) else None

    def _new_names(self) -> str | None:
        """The hashes of user names, if the server lacks any. An app goes on showing them after the agent restarts."""
        names = self._context.vault.names
        if names == self._servers_names:
            return None
        self._servers_names = names
        return self._context.seal.close(names)
