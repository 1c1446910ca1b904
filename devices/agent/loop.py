"""One task's steps: observe, plan, guard, act, report."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from devices.agent.actions import Action, Ask, BadMove, Finish, Look, Move, PhoneAction, Read, Tap, Type, risks
from devices.agent.actions.aiming import aim_again
from devices.agent.context import Context
from devices.agent.controls import PhoneControls
from devices.agent.drivers.base import DriverError, MaybeDone, NotDone, SecretNotSent
from devices.agent.handoffs.approvals import Approvals
from devices.agent.handoffs.asking import Asker
from devices.agent.handoffs.memory import NotesFull
from devices.agent.handoffs.rulebook import Rulebook
from devices.agent.handoffs.stops import Stop
from devices.agent.planners.base import PlannerError
from devices.agent.planning import Plan, Planning, TakenStep
from devices.agent.repeats import REPEATS, Repeats
from devices.agent.reporting import Reporter
from devices.agent.reports import Failure, Outcome, Question
from devices.agent.routine.recorder import Recorder
from devices.agent.run import OutOfSteps
from devices.agent.secrets.logins import CodeExpired, login_fields
from devices.agent.view import NO_SCREENSHOT, ONLY_THE_PICTURE, View

STALE_S = 1  # a verdict that has waited longer for its turn to act is made again
FRESH_START_TRIES = 3
FRESH_S = 5  # for so long, the screen that a step left will do for the next plan
WAIT_FOR_APP = "aerr_wait"  # the Wait button of Android's "isn't responding" dialog


class Loop:
    """Its methods return an outcome to end the task, and None to go round again."""

    def __init__(self, context: Context) -> None:
        self._context, self._run, self._memory, self._observer = context, context.run, context.memory, context.observer
        self._planning = Planning(context)
        self._rules = Rulebook(context.task.guard_rules, context.guard)
        self._approvals = Approvals(context)
        self._asker = Asker(context)
        self._recorder = Recorder(context)
        self._reporter = Reporter(context, self._planning, self._recorder)
        self._repeats = Repeats()
        self._view: View | None = None  # the latest
        self._left_by_step: View | None = None  # settled, and not yet planned on
        self._interruptions = 0
        self._takes_up_approval = context.task.routine is None  # a routine finds its own way back to the step

    async def carry_out(self) -> Outcome:
        outcome: Outcome | None = None
        try:
            outcome = await self._begin()
            while outcome is None:
                outcome = await self._go_round()
            if self._view:
                outcome = self._asker.if_login_failed(outcome, self._view) or outcome
        except OutOfSteps as limit:
            outcome = limit.failure
        except (DriverError, PlannerError) as error:
            outcome = Failure(str(error))
        finally:
            if not isinstance(outcome, Question):
                self._context.vault.close(self._memory.chain)
        return await self._reporter.ending(outcome, self._view)

    async def _checkpoint(self) -> None:
        """Stand still while the task is paused, and take in what a person has said or done."""
        for text in await self._run.checkpoint():
            self._memory.add_guidance(self._context.scrubber.text(text))
            self._repeats.forgive()
            self._takes_up_approval = False  # "wait, not that one"
        if self._interruptions != self._run.interruptions:
            self._interruptions = self._run.interruptions
            self._left_by_step = None
            if self._view:
                self._recorder.paused_at(self._view)
            self._planning.interrupted()

    # Beginning

    async def _begin(self) -> Outcome | None:
        await self._checkpoint()
        continues, asked, answer = self._run.task.continues, self._context.asked, self._context.answer
        if not (continues and answer):
            if self._run.task.fresh_start:
                await self._start_afresh()
            return None
        if asked.wants and not continues.answer.stored:
            self._context.vault.hand_login_to_a_person()
        code_is_valid_at = time.monotonic() + continues.answer.wait_s
        while (left := code_is_valid_at - time.monotonic()) > 0:
            await self._run.unless_interrupted(asyncio.sleep(left))
            await self._checkpoint()
        if asked.is_unlock and answer.agreed is False:
            return Failure("The phone is locked, and the person chose not to unlock it.")
        self._approvals.hear(continues.control_type, asked, answer)
        if not asked.is_unlock:
            self._planning.answered(continues.control_type, answer)
        if continues.control_type == "needs_confirmation" and answer.agreed is None:
            self._view = await self._observer.settled()
            return self._approvals.ask_again(continues.prompt, asked, answer, self._view)
        if answer.says_more:
            self._takes_up_approval = False
        return None

    async def _start_afresh(self) -> None:
        """Go Home. That can be repeated, so a phone that drops out on the way costs the task nothing."""
        for tries_left in reversed(range(FRESH_START_TRIES)):
            while not (await self._run.unless_interrupted(self._observer.look()) and await self._run.may_act()):
                await self._checkpoint()
            try:
                return await self._context.equipment.driver.fresh_start()
            except DriverError:
                if not tries_left:
                    raise
            await self._checkpoint()
        return None

    # Observing and planning

    async def _go_round(self) -> Outcome | None:
        await self._checkpoint()
        view = await self._run.unless_interrupted(self._screen_to_plan_on())
        if view is None:
            return None
        self._note_idle(view)
        if view.observation.locked:
            return self._asker.to_unlock()
        if not view.screen.usable and view.no_image == "secure":
            return self._asker.to_pass_a_hidden_screen(view)
        if not view.screen.usable and view.no_image:
            return Failure(f"The screen cannot be read: it has no element tree. {NO_SCREENSHOT[view.no_image]}")
        try:
            return await self._plan_and_follow(view)
        except CodeExpired as field:
            return self._asker.for_a_new_code(str(field), view)
        except SecretNotSent as why:
            return self._asker.to_type_it(str(why), view)
        except (BadMove, NotDone, NotesFull) as problem:
            return self._planning.refused(str(problem))

    async def _screen_to_plan_on(self) -> View:
        view, self._left_by_step = self._left_by_step, None
        if view and view.age_s < FRESH_S:
            return view
        return await self._observer.settled(self._view, picture=self._planning.wants_pictures)

    def _note_idle(self, view: View) -> None:
        if self._view:
            self._repeats.note_idle_change(self._view.screen, view.screen)
        self._view = view

    async def _plan_and_follow(self, view: View) -> Outcome | None:
        planning = self._planning
        if not (planning.plan and planning.plan.actions):
            if obvious := self._obvious_action(view):
                planning.plan = Plan(view, deque([obvious]))
            elif ending := await planning.make_plan(view):
                return ending
        if not (planning.plan and planning.plan.actions):
            return None
        plan = planning.plan
        match action := plan.actions[0]:
            case PhoneAction():
                return await self._judge_and_act(action, plan)
            case Finish():
                return await planning.ending(action)
            case Ask():
                return self._asker.for_the_planner(action, view)
            case Look() | Read():
                planning.show(action, view)
                if isinstance(action, Read) and action.element is not None:
                    self._recorder.point_at(action.element, plan.seen.safe)
        return None

    def _obvious_action(self, view: View) -> Action | None:
        """What needs no planner: waiting for a stuck app, typing a renewed code, and what was just approved."""
        if wait := next((e for e in view.screen.listed if e.id == WAIT_FOR_APP), None):
            return Tap(element=wait.index, thought="The app isn't responding.")
        if not self._takes_up_approval:
            return None
        return self._typing_of_new_code(view) or self._approvals.approved_action(view)

    def _typing_of_new_code(self, view: View) -> Type | None:
        """Type a renewed code at once. A planner that was too slow for the last one would be for this one."""
        context, asked = self._context, self._context.asked
        if not asked.renews_code:
            return None
        asked.renews_code = False
        name, box = asked.fields[0].name, login_fields(context.guard.read(view.screen)).get("code")
        return Type(element=box.index, secret=name) if box and name in context.keyring.secrets else None

    # Guarding and acting

    async def _judge_and_act(self, action: PhoneAction, plan: Plan) -> Outcome | None:
        """Judge the action on a new reading of the screen, since the planner has taken its time."""
        view = await self._run.unless_interrupted(self._observer.look())
        if view is None or view.observation.locked:
            return None
        self._note_idle(view)
        move = aim_again(action, plan.seen.screen, view.screen, follows_another=plan.steps_taken > 0)
        self._approvals.refuse_if_just_declined(move, view)
        self._context.vault.refuse_if_left_over(move, self._context.guard.read(view.screen))
        verdict = self._context.guard.judge(move, view.screen, self._memory.written)
        verdict = self._rules.tightened(verdict, move, view.safe)
        waived = None
        if verdict and self._rules.lifts(verdict, move, view.safe):
            waived = self._approvals.waived(verdict, move, view)
        if verdict and not (waived or self._approvals.allows(move, view)):
            if verdict.control_type == "needs_confirmation":
                question = self._approvals.ask_for_a_yes(verdict, move, view)
            else:
                question = self._asker.for_the_guard(verdict, move, view)
            if left := len(plan.actions) - 1:
                self._memory.add_milestone(f"A question cut your plan short: {left} more were not carried out.")
            return question
        judged_at = time.monotonic()
        if not await self._run.may_act() or time.monotonic() - judged_at > STALE_S:
            return None
        if self._repeats.is_one_too_many(move, view):
            if _waits_for_app(move):
                return Failure(f"An app isn't responding, even after waiting {REPEATS} times.")
            raise BadMove(f"It is going in circles. On the same screen, again and again: {view.wording(move).done}")
        return await self._act(move, view, verdict.kind if verdict else "", waived)

    async def _act(self, move: Move, before: View, sensitive: str, waived: Stop | None) -> Question | None:
        record = self._planning.with_line(self._recorder.step(move, before, sensitive)).to_json()
        confirmed = await self._perform(move, before)
        deed = self._approvals.deed_of(move, before, bool(sensitive), waived)
        fell_back_at = self._planning.fell_back_at
        replayed = self._planning.stepped(move, is_planners=not _waits_for_app(move))
        self._recorder.start_afresh()

        after = self._view = self._left_by_step = await self._screen_after_step()
        taken = TakenStep(move, before, after, confirmed, self._context.scrubber.text(before.wording(move).done))
        self._planning.settled(taken)
        if move.to and taken.lack_of_change == ONLY_THE_PICTURE:  # a long text or a map is moving
            self._repeats.forgive()
        step = await self._reporter.step(taken)
        self._run.report(replace(step, deed=deed, record=record, replayed=replayed, fell_back_at=fell_back_at))

        if not confirmed and (after is None or after.signature == before.signature):
            return self._asker.whether_it_happened(move, before)
        return None

    async def _perform(self, move: Move, view: View) -> bool:
        """Send the move to the phone. Returns whether the phone confirmed it."""
        if isinstance(move.risk, risks.Types | risks.SendsKeys) and move.risk.text:
            self._memory.add_written(self._context.scrubber.text(move.risk.text))
        try:
            await move.action.perform(move, view.screen, PhoneControls(self._context))
        except MaybeDone:
            return False
        return True

    async def _screen_after_step(self) -> View | None:
        with suppress(DriverError):  # the step did happen, so it is reported whatever comes next
            settling = self._observer.settled(picture=True)
            # The app's answer to a stored login counts for other jobs too, so not even a cancel cuts it off.
            return await (settling if self._context.keyring.trial.unsent else self._run.unless_interrupted(settling))
        return None


def _waits_for_app(move: Move) -> bool:
    return move.target is not None and move.target.id == WAIT_FOR_APP
