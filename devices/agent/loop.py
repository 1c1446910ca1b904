"""One task's steps: observe, plan, guard, act, report."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace

from pydantic import JsonValue

from devices.agent.actions import Action, Ask, BadMove, Finish, Look, Move, PhoneAction, Read, Tap, Type, Wait, risks
from devices.agent.actions.aiming import aim_again
from devices.agent.controls import PhoneControls
from devices.agent.drivers.base import Driver, DriverError, MaybeDone, NotDone, PhoneState, SecretNotSent
from devices.agent.guard import Guard
from devices.agent.guard.meaning import Meaning
from devices.agent.handoffs import questions
from devices.agent.handoffs.answers import read_answer
from devices.agent.handoffs.approvals import Approvals
from devices.agent.handoffs.memory import Memory, NotesFull, Pending, StoppedAction
from devices.agent.handoffs.rulebook import Rulebook
from devices.agent.handoffs.stops import Stop
from devices.agent.observer import Observer, Patience
from devices.agent.planners.base import Planner, PlannerError
from devices.agent.planners.briefer import Briefer
from devices.agent.planners.caller import CallerPlanner
from devices.agent.planning import Planning
from devices.agent.repeats import REPEATS, Repeats
from devices.agent.reports import Done, Failure, Outcome, Question, Step
from devices.agent.routine.planner import RoutinePlanner, Surroundings
from devices.agent.routine.recorder import Recorder
from devices.agent.run import OutOfSteps, Run
from devices.agent.secrets.logins import CodeExpired, login_fields
from devices.agent.secrets.seal import Seal
from devices.agent.secrets.vault import Vault
from devices.agent.view import NO_SCREENSHOT, ONLY_THE_PICTURE, View
from devices.protocol import MAX_TEXT_CHARS, Deed
from devices.routines.recordings import Record
from devices.values import clip

STALE_S = 1
FRESH_START_TRIES = 3
FRESH_S = 5  # for so long, the screen that a step left will do for the next plan
WAIT_FOR_APP = "aerr_wait"  # the Wait button of Android's "isn't responding" dialog
INTERRUPTED = "A person paused or guided the task. Whatever you planned after the latest step was not carried out."


@dataclass
class Equipment:
    """What outlasts a task."""

    driver: Driver
    planner: Planner
    guard: Guard
    vault: Vault
    seal: Seal
    patience: Patience
    state: PhoneState | None = None  # as it was last read

    def observer(self) -> Observer:
        locale = self.state.locale if self.state else ""
        return Observer(self.driver, self.guard, self.vault.scrubber, self.patience, locale)


@dataclass
class Plan:
    """Actions that were chosen together, and that are numbered by one screen."""

    seen: View
    actions: deque[Action] = field(default_factory=deque)
    steps_taken: int = 0


class Loop:
    def __init__(self, run: Run, equipment: Equipment) -> None:
        self._run = run
        self._equipment = equipment
        continues = run.task.continues
        self._memory = Memory.from_memo(continues.memo) if continues else Memory(earlier=run.task.earlier)
        self._keyring = equipment.vault.open(
            self._memory.chain, equipment.seal.open(self._memory.sealed_marks), run.task.prompt
        )
        self._servers_names = equipment.seal.open(run.task.sealed_names)
        equipment.vault.recall(self._servers_names)
        self._pending = self._memory.pending or Pending(question=continues.prompt if continues else "")
        self._memory.pending = None
        self._answer = read_answer(continues, self._pending, equipment.guard) if continues else None
        for secret in self._answer.secrets if self._answer else []:
            equipment.vault.add(secret)

        self._scrubber = equipment.vault.scrubber
        self._memory.scrub(self._scrubber)
        apps = equipment.state.apps if equipment.state else []
        self._approvals = Approvals(self._memory, equipment.guard, equipment.seal, self._scrubber, apps)
        self._rules = Rulebook(run.task.guard_rules, equipment.guard)
        self._observer = equipment.observer()
        self._controls = PhoneControls(equipment.driver, apps, self._observer, equipment.guard, self._keyring)
        self._briefer = Briefer(run.task, self._memory, self._keyring, equipment.state)
        self._recorder = Recorder(run.task.prompt, self._memory, equipment.vault, self._keyring, equipment.guard, apps)
        planner = CallerPlanner(run) if run.task.drive else equipment.planner
        self._routine = None
        if run.task.routine:
            around = Surroundings(
                equipment.guard,
                self._keyring,
                equipment.seal,
                equipment.patience,
                equipment.state,
                equipment.driver.tells_loading,
            )
            self._routine = RoutinePlanner(run.task, self._memory, around)
        self._planning = Planning(run, planner, self._routine, self._briefer, self._memory, equipment.vault)
        self._repeats = Repeats()
        self._view: View | None = None
        self._left_by_step: View | None = None  # settled, and not yet planned on
        self._plan: Plan | None = None
        self._interruptions = 0
        self._takes_up_approval = self._routine is None  # a routine finds its own way back to the step

    async def carry_out(self) -> Outcome:
        outcome: Outcome | None = None
        try:
            outcome = await self._begin()
            while outcome is None:
                outcome = await self._go_on()
            outcome = self._unless_login_failed(outcome)
        except OutOfSteps as limit:
            outcome = limit.failure
        except (DriverError, PlannerError) as error:
            outcome = Failure(str(error))
        finally:
            if not isinstance(outcome, Question):
                self._equipment.vault.close(self._memory.chain)
        return await self._finished(outcome)

    async def _begin(self) -> Outcome | None:
        await self._checkpoint()
        continues, answer = self._run.task.continues, self._answer
        if not (continues and answer):
            if self._run.task.fresh_start:
                await self._start_afresh()
            return None
        if self._pending.wants and not continues.answer.stored:
            self._equipment.vault.hand_login_to_a_person()
        code_is_valid_at = time.monotonic() + continues.answer.wait_s
        while (left := code_is_valid_at - time.monotonic()) > 0:
            await self._run.unless_interrupted(asyncio.sleep(left))
            await self._checkpoint()
        if self._pending.is_unlock and answer.agreed is False:
            return Failure("The phone is locked, and the person chose not to unlock it.")
        self._approvals.hear(continues.control_type, self._pending, answer)
        if self._routine and not self._pending.is_unlock:
            self._routine.answered(continues.control_type, answer)
        if continues.control_type == "needs_confirmation" and answer.agreed is None:
            self._view = await self._observer.settled()
            return self._approvals.ask_again(continues.prompt, self._pending, answer, self._view)
        self._takes_up_approval &= not answer.says_more
        return None

    async def _start_afresh(self) -> None:
        """Going Home can be repeated, so a phone that drops out on the way costs the task nothing."""
        for tries_left in reversed(range(FRESH_START_TRIES)):
            while not (await self._run.unless_interrupted(self._observer.look()) and await self._run.may_act()):
                await self._checkpoint()
            try:
                return await self._equipment.driver.fresh_start()
            except DriverError:
                if not tries_left:
                    raise
            await self._checkpoint()
        return None

    def _unless_login_failed(self, outcome: Outcome) -> Outcome:
        is_vague = isinstance(outcome, Question) and outcome.control_type == "message_user"
        if self._view and self._keyring.trial.sent and (is_vague or isinstance(outcome, Failure)):
            return self._approvals.ask_if_login_failed(self._keyring.trial.sent, self._view) or outcome
        return outcome

    async def _checkpoint(self) -> None:
        for text in await self._run.checkpoint():
            self._memory.add_guidance(self._scrubber.text(text))
            self._repeats.forgive()
            self._takes_up_approval = False  # "wait, not that one"
        if self._interruptions != self._run.interruptions:
            self._interruptions = self._run.interruptions
            self._left_by_step = None
            if self._view is not None:
                self._recorder.paused_at(self._view)
            if self._routine:
                self._routine.interrupted()
            if self._plan is not None:
                self._plan = None
                self._briefer.notices.append(INTERRUPTED)

    async def _go_on(self) -> Outcome | None:
        await self._checkpoint()
        view = await self._run.unless_interrupted(self._screen_to_plan_on())
        if view is None:
            return None
        self._note_idle(view)
        if view.observation.locked:
            return self._approvals.ask_to_unlock()
        if not view.screen.usable and view.no_image:
            return self._unreadable(view)
        try:
            if not (self._plan and self._plan.actions):
                self._plan = Plan(view)
                if ending := await self._fill(self._plan):
                    return ending
            return await self._follow(self._plan, view) if self._plan.actions else None
        except CodeExpired as field:
            return self._approvals.ask_for_a_new_code(str(field), view)
        except SecretNotSent as why:
            return self._approvals.ask("need_login", questions.type_it_yourself(str(why)), view)
        except (BadMove, NotDone, NotesFull) as problem:
            return self._refused(str(problem))

    async def _screen_to_plan_on(self) -> View:
        view, self._left_by_step = self._left_by_step, None
        if view and view.age_s < FRESH_S:
            return view
        is_replaying = self._routine is not None and self._routine.fell_back_at is None
        return await self._observer.settled(self._view, picture=not is_replaying)

    def _note_idle(self, view: View) -> None:
        if self._view is not None:
            self._repeats.note_idle_change(self._view.screen, view.screen)
        self._view = view

    def _unreadable(self, view: View) -> Outcome:
        if view.no_image == "secure":
            prompt = questions.hidden(self._approvals.app_name(view))
            return self._approvals.ask("need_login", prompt, view)
        cause = NO_SCREENSHOT[view.no_image or "corrupt"]
        return Failure(f"The screen cannot be read: it has no element tree. {cause}")

    # Planning

    async def _fill(self, plan: Plan) -> Done | Failure | None:
        """Leaves the plan empty if the planner was interrupted."""
        if obvious := self._obvious_action(plan.seen):
            plan.actions.append(obvious)
            return None
        actions = await self._planning.actions(plan.seen)
        if not isinstance(actions, list):
            return actions
        plan.actions += actions
        return None

    def _obvious_action(self, view: View) -> Action | None:
        """What needs no planner: waiting for a stuck app, typing a renewed code, and what was just approved."""
        if wait := next((e for e in view.screen.listed if e.id == WAIT_FOR_APP), None):
            return Tap(element=wait.index, thought="The app isn't responding.")
        if typing := self._typing_of_new_code(view):
            return typing
        action = self._approvals.approved_action() if self._takes_up_approval else None
        with suppress(BadMove):
            if action and self._approvals.allows(action.aim(view.screen), view):
                return action
        return None

    def _typing_of_new_code(self, view: View) -> Type | None:
        """A planner that was too slow for the last code would be for this one. A routine types it by itself."""
        is_due, self._pending.renews_code = self._pending.renews_code, False
        if not (is_due and self._takes_up_approval and self._routine is None):
            return None
        name, box = self._pending.fields[0].name, login_fields(self._equipment.guard.read(view.screen)).get("code")
        return Type(element=box.index, secret=name) if box and name in self._keyring.secrets else None

    def _refused(self, problem: str) -> Failure | None:
        is_later = self._plan is not None and self._plan.steps_taken > 0
        which = "The next action of your plan" if is_later else "Your last action"
        self._briefer.notices.append(self._scrubber.text(f"{which} was not carried out: {problem}"))
        self._drop_the_rest(skip=1)
        if self._routine:
            self._routine.refused(self._scrubber.text(problem))
        return self._planning.refused(problem)

    def _drop_the_rest(self, skip: int = 0) -> None:
        if self._plan and (left := len(self._plan.actions) - skip) > 0:
            self._briefer.notices.append(f"What was to follow ({left} more) was not carried out.")
        self._plan = None

    # Acting

    async def _follow(self, plan: Plan, view: View) -> Outcome | None:
        match action := plan.actions[0]:
            case PhoneAction():
                return await self._attempt(action, plan)
            case Finish() if plan.steps_taken:
                raise BadMove("finish only once you have seen what your steps did.")
            case Finish():
                return await self._planning.ending(action)
            case Ask():
                return self._approvals.pass_on(action, view)
            case Read():
                seen = view if action.element is None else plan.seen
                self._briefer.reading += action.text(seen.safe, seen.safe_page) + "\n"
                if action.element is not None:
                    self._recorder.point_at(action.element, plan.seen.safe)
            case Look():
                self._briefer.picture_asked = True
        plan.actions.popleft()
        if len(self._briefer.reading) > 2 * MAX_TEXT_CHARS:
            self._drop_the_rest()
        return None

    async def _attempt(self, action: PhoneAction, plan: Plan) -> Outcome | None:
        """The planner has taken its time, so the guard judges a new reading of the screen."""
        view = await self._run.unless_interrupted(self._observer.look())
        if view is None or view.observation.locked:
            return None
        self._note_idle(view)
        move = aim_again(action, plan.seen.screen, view.screen, follows_another=plan.steps_taken > 0)
        self._approvals.refuse_if_just_declined(move, view)
        self._equipment.vault.refuse_if_left_over(move, self._equipment.guard.read(view.screen))
        verdict = self._equipment.guard.judge(move, view.screen, self._memory.written)
        verdict = self._rules.tightened(verdict, move, view.safe)
        is_lifted = verdict and self._rules.lifts(verdict, move, view.safe)
        waived = self._approvals.waived(verdict, move, view) if verdict and is_lifted else None
        if verdict and not (waived or self._approvals.allows(move, view)):
            question = self._approvals.stop(verdict, move, view)
            if left := len(plan.actions) - 1:
                self._memory.add_milestone(f"A question cut your plan short: {left} more were not carried out.")
            return question
        asked_at = time.monotonic()
        if not await self._run.may_act() or time.monotonic() - asked_at > STALE_S:
            return None
        if self._repeats.is_one_too_many(move, view):
            if move.target and move.target.id == WAIT_FOR_APP:
                return Failure(f"An app isn't responding, even after waiting {REPEATS} times.")
            raise BadMove(f"It is going in circles. On the same screen, again and again: {view.wording(move).done}")
        return await self._act(move, view, plan, verdict.kind if verdict else "", waived)

    async def _act(self, move: Move, before: View, plan: Plan, sensitive: str, waived: Stop | None) -> Outcome | None:
        record = self._with_its_line(self._recorder.step(move, before, sensitive))
        if isinstance(move.risk, risks.Types | risks.SendsKeys) and move.risk.text:
            self._memory.add_written(self._scrubber.text(move.risk.text))
        confirmed = True
        try:
            await move.action.perform(move, before.screen, self._controls)
        except MaybeDone:
            confirmed = False
        if waived:
            deed: Deed | None = self._approvals.use_waiver(waived)
        else:
            deed = self._approvals.use_approval() if sensitive else self._approvals.deed_of_save(move, before)
        fell_back_at = self._routine.fell_back_at if self._routine else None
        waits_for_app = move.target is not None and move.target.id == WAIT_FOR_APP
        replayed = self._routine is not None and not waits_for_app and self._routine.stepped(move)
        self._recorder.start_afresh()
        planned = plan.actions.popleft()
        plan.steps_taken += 1
        self._planning.stepped()
        self._view = None
        with suppress(DriverError):  # the step did happen, so it is reported whatever comes next
            settling, trial = self._observer.settled(picture=True), self._keyring.trial
            # The app's answer to a stored login counts for other jobs too, so not even a cancel cuts it off.
            self._view = await (settling if trial.unsent else self._run.unless_interrupted(settling))
        self._left_by_step = self._view
        login_news = self._equipment.vault.note_step(
            move, self._equipment.guard.read(before.screen), self._page_for_trial()
        )

        after, wording = self._view, before.wording(move)
        shortfall = move.action.shortfall(before.safe_move(move), before.safe, after.safe) if after else ""
        remark = f", {shortfall}" if shortfall else "" if confirmed else " (the phone did not confirm it)"
        done = self._scrubber.text(wording.done)
        thought = clip(self._scrubber.text(move.action.thought), 2000) or None
        change = "" if after is None or isinstance(move.action, Wait) else after.lack_of_change(before)
        self._memory.add_step(clip(done, 300) + remark + (change and f" ({change})"), thought)
        if move.to and change == ONLY_THE_PICTURE:  # a long text or a map is moving
            self._repeats.forgive()
        if remark:
            self._briefer.notices.append(f"{clip(done, 300)}{remark}.")
            self._drop_the_rest()
        elif after and (sequel := planned.sequel(before.safe, after.safe)):
            plan.actions.appendleft(sequel)
        elif change and not plan.actions:
            self._briefer.picture_asked |= change == ONLY_THE_PICTURE
            advice = "Look at it before you go on." if change == ONLY_THE_PICTURE else "Try something else."
            self._briefer.notices.append(f"Your last action {change}. {advice}")
        screenshot = await after.screenshot() if after else None
        tokens, calls = self._planning.meter.take()
        step = Step(clip(done, 2000) + remark, move.action.name, thought, tokens, screenshot, deed, confirmed, calls)
        step = replace(step, record=record, replayed=replayed, fell_back_at=fell_back_at)
        self._run.report(replace(step, sealed_names=self._new_names(), login_news=login_news or None))

        if not confirmed and (after is None or after.signature == before.signature):
            return self._approvals.ask("message_user", questions.uncertain(self._scrubber.text(wording.to_do)), before)
        return None

    def _page_for_trial(self) -> Meaning | None:
        """The latest screen, while the job has a stored login to report on."""
        trial = self._keyring.trial
        return self._equipment.guard.read(self._view.screen) if self._view and (trial.unsent or trial.sent) else None

    def _with_its_line(self, record: Record) -> JsonValue:
        if routine := self._routine:
            record = record.model_copy(update={"line": routine.line, "stopped": self._scrubber.text(routine.stopped)})
        return record.to_json()

    def _new_names(self) -> str | None:
        """An app goes on showing who is signed in after the agent restarts, so the server keeps their hashes."""
        names = self._equipment.vault.names
        if names == self._servers_names:
            return None
        self._servers_names = names
        return self._equipment.seal.close(names)

    async def _picture_for_question(self, held: StoppedAction | None) -> str | None:
        if self._view is None:
            return None
        try:
            view = await self._observer.pictured(self._view)
            return await (view.screenshot(held.box, held.marks) if held else view.screenshot())
        except DriverError:  # the question stands without one
            return None

    async def _finished(self, outcome: Outcome) -> Outcome:
        tokens, calls = self._planning.meter.take()
        fell_back_at = self._routine.fell_back_at if self._routine else None
        names = self._new_names()
        outcome = replace(outcome, tokens=tokens, model_calls=calls, fell_back_at=fell_back_at, sealed_names=names)
        outcome = replace(outcome, login_news=self._keyring.trial.news(self._page_for_trial()) or None)
        if self._view and (self._routine or isinstance(outcome, Done)):
            found = self._scrubber.json(outcome.data) if isinstance(outcome, Done) else None
            outcome = replace(outcome, record=self._with_its_line(self._recorder.screen(self._view, found)))
        if isinstance(outcome, Question):
            self._memory.sealed_marks = self._equipment.seal.close(self._keyring.hashes)
            held = self._memory.pending.held if self._memory.pending else None
            screenshot = await self._picture_for_question(held)
            for text in self._run.take_guidance():  # already confirmed, so the server will not send it again
                self._memory.add_guidance(self._scrubber.text(text))
            return replace(outcome, screenshot=screenshot, memo=self._memory.to_memo())
        not_done = self._approvals.not_done()
        words = outcome.summary if isinstance(outcome, Done) else outcome.message
        text = clip(self._scrubber.text(words), MAX_TEXT_CHARS - len(not_done)) + not_done
        data = self._scrubber.json(outcome.data)
        if isinstance(outcome, Done):
            return replace(outcome, summary=text, data=data, declined=bool(self._memory.declined))
        return replace(outcome, message=text, data=data)
