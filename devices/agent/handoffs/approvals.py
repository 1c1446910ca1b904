"""What the person has been asked, has approved and has declined."""

import json

from devices import consent
from devices.agent.actions import Ask, BadAction, BadMove, Move, PhoneAction, parse_action, risks
from devices.agent.actions.commit import Commit
from devices.agent.drivers.base import App
from devices.agent.guard import Guard, Verdict
from devices.agent.handoffs import questions
from devices.agent.handoffs.answers import UNNAMED, ParsedAnswer
from devices.agent.handoffs.memory import Declined, Memory, Pending, StoppedAction
from devices.agent.handoffs.stops import Stop
from devices.agent.reports import Failure, Question
from devices.agent.screen.listing import quoted
from devices.agent.secrets.logins import login_fields, login_request
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.scrubbing import Scrubber
from devices.agent.secrets.seal import Seal
from devices.agent.view import View
from devices.kinds import is_same_kind
from devices.protocol import AskedField, ControlType, Deed, LoginPart
from devices.values import clip

UNCLEAR_ANSWERS = 3
KEPT_DECLINES = 10
KEPT_DEEDS = 200
KEPT_CHARS = 2000  # of a question or of an action's arguments, in the memo
_SAID = {"approve": "yes", "decline": "no", "by_hand": "did it on the phone"}
UNKNOWN_KINDS = {"blind", "submit", "other"}


class Approvals:
    def __init__(self, memory: Memory, guard: Guard, seal: Seal, scrubber: Scrubber, apps: list[App]) -> None:
        self._memory = memory
        self._guard = guard
        self._seal = seal
        self._scrubber = scrubber
        self._apps = apps

    # Answers

    def hear(self, asked: ControlType, pending: Pending, answer: ParsedAnswer) -> None:
        memory = self._memory
        said = _SAID.get(answer.kind, "")
        given = ", ".join(f"«{secret.name}»" for secret in answer.secrets)
        if any(secret.name == UNNAMED for secret in answer.secrets) and len(pending.fields) > 1:
            given += " only; ask for the other values one at a time"
        reply = "; ".join(filter(None, [said, given and f"gave {given}", answer.words and "see their words"]))
        memory.add_milestone(f"Asked: {clip(pending.question, 200)} The person: {reply or 'gave no answer'}.")

        held = pending.held
        subject = consent.subject_of(asked, held.kind if held else None)
        if answer.kind == "decline" and asked != "message_user":
            what = held.what if held else clip(pending.question.partition("\n")[0])
            declined = Declined(
                kind=held.kind if held else self._guard.words.deed(pending.question) or "",
                at_login=subject == consent.LOGIN,
                what=what,
                screen=held.screen if held else "",
                spot=held.spot if held else "",
            )
            memory.declined = [*memory.declined, declined][-KEPT_DECLINES:]
        elif consent.is_a_yes(asked, answer.kind):
            memory.declined = [no for no in memory.declined if not consent.overturns(subject, no.subject)]
        if answer.kind == "approve" and asked == "needs_confirmation":
            memory.approval = held
        memory.helped |= asked == "message_user" or (asked == "needs_confirmation" and memory.approval is None)
        if answer.says_more:
            memory.add_guidance(
                f"In answer to {quoted(clip(pending.question, 200))}: {self._scrubber.text(answer.words)}"
            )

    def ask_again(self, asked: str, pending: Pending, answer: ParsedAnswer, view: View) -> Question | Failure | None:
        """Repeat a confirmation that got neither yes nor no. None if a person seems to have taken the step."""
        held, by_hand = pending.held, answer.kind == "by_hand"
        if held is None and by_hand:
            return None
        if held and not view.observation.locked and held.screen != self._seal.fingerprint(view.signature):
            return None
        pending.unclear_answers += 1
        if pending.unclear_answers == UNCLEAR_ANSWERS:
            what = held.what if held else pending.question
            return Failure(f"Three answers were neither yes nor no, so this was not done: {what}")
        self._memory.pending = pending
        headline, *details = (
            line for line in asked.split("\n") if line not in (questions.YES_OR_NO, questions.STILL_UNDONE)
        )
        why = questions.STILL_UNDONE if by_hand else questions.YES_OR_NO
        return Question("needs_confirmation", "\n".join([headline, why, *details]), guarded=pending.guarded)

    # Approvals

    def approved_action(self) -> PhoneAction | None:
        held = self._memory.approval
        try:
            action = parse_action({"name": held.action, "effect": "none", **held.arguments}) if held else None
        except BadAction:
            return None
        return action if isinstance(action, PhoneAction) else None

    def allows(self, move: Move, view: View) -> bool:
        approval = self._memory.approval
        return approval is not None and approval.fingerprint == self._fingerprint(move, view)

    def refuse_if_just_declined(self, move: Move, view: View) -> None:
        """Or a planner could take a declined step after all, by no longer declaring its effect."""
        for declined in self._memory.declined:
            if declined.spot == self._spot(move, view):
                raise _refusal(declined)

    def use_approval(self) -> Deed | None:
        approval, self._memory.approval = self._memory.approval, None
        if approval is None:
            return None
        self._memory.carried_out = [*self._memory.carried_out, approval.repeat][-KEPT_DEEDS:]
        self._memory.add_milestone(f"Carried out with approval, so never repeat it: {approval.what}")
        return approval.deed or Deed(kind=approval.kind, what=approval.what)

    def waived(self, verdict: Verdict, move: Move, view: View) -> Stop | None:
        """The stop that a "never ask" rule lifts. None if a person should see this step all the same."""
        stop, memory = self._stop(verdict, move, view), self._memory
        is_repeat = self._seal.fingerprint(stop.repeat_key) in memory.carried_out
        return None if is_repeat or stop.deed.sums or memory.declined or memory.approval else stop

    def use_waiver(self, stop: Stop) -> Deed:
        memory = self._memory
        memory.carried_out = [*memory.carried_out, self._seal.fingerprint(stop.repeat_key)][-KEPT_DEEDS:]
        memory.add_milestone(f"Carried out, so never repeat it: {stop.deed.what}")
        return stop.deed.model_copy(update={"what": f"{stop.deed.what}, unasked by an operator's rule"})

    def deed_of_save(self, move: Move, view: View) -> Deed | None:
        """A routine's commit is on record even where it needed no approval."""
        if not isinstance(move.action, Commit):
            return None
        what = f"{clip(self._scrubber.text(view.wording(move).to_do))} in {self.app_name(view)}"
        recipient = move.action.facts.recipient
        return Deed(
            kind="save", app=clip(view.screen.app, 200), what=what, recipient=recipient and clip(recipient, 200)
        )

    def not_done(self) -> str:
        notes = [f"Not done, because it was declined: {d.what}" for d in self._memory.declined]
        if approval := self._memory.approval:
            notes.append(f"Approved, but not carried out by the agent: {approval.what}")
        return "".join(f"\n{note}" for note in notes)

    # Questions

    def stop(self, verdict: Verdict, move: Move, view: View) -> Question:
        """The handoff for a move that the guard has stopped."""
        app, target = self.app_name(view), view.safe_move(move).target
        if verdict.control_type == "need_login_details":
            field = questions.field_for(verdict.kind, target.label if target else "")
            return self.ask("need_login_details", f"{app} asks for: {field.label}.", view, [field])
        if verdict.control_type != "needs_confirmation":
            return self.ask(verdict.control_type, questions.by_hand(verdict.kind, app), view)

        screen = self._seal.fingerprint(view.signature)
        self._refuse_if_declined(verdict, screen)
        stop = self._stop(verdict, move, view)
        repeat = self._seal.fingerprint(stop.repeat_key)
        is_repeat = repeat in self._memory.carried_out
        prompt = f"{questions.ALREADY_DONE} {stop.question}" if is_repeat else stop.question
        reason = questions.ALREADY_DONE if is_repeat else questions.AFTER_A_NO if self._memory.declined else None
        arguments = move.action.arguments
        held = StoppedAction(
            kind=verdict.kind,
            what=stop.deed.what,
            fingerprint=self._fingerprint(move, view),
            screen=screen,
            action=move.action.name,
            arguments=arguments if len(str(arguments)) <= KEPT_CHARS else {},
            deed=stop.deed,
            repeat=repeat,
            spot=self._spot(move, view),
            box=stop.box,
            marks=stop.marks,
        )
        self._memory.approval = None
        self._memory.pending = Pending(
            question=clip(prompt, KEPT_CHARS), held=held, guarded=stop.guarded(questions.AFTER_NO_CLEAR_ANSWER)
        )
        return Question("needs_confirmation", prompt, guarded=stop.guarded(reason))

    def pass_on(self, ask: Ask, view: View) -> Question:
        """The planner's own question. Its answer never counts as the guard's approval."""
        control_type, fields = ask.control_type, ask.fields
        wants_secret = fields or self._guard.words.secret_kind(ask.question)
        if control_type in ("message_user", "needs_confirmation") and wants_secret:
            control_type = "need_login_details"  # or the reply would be stored, and shown to the model
        return self.ask(control_type, self._scrubber.text(ask.question), view, fields)

    def ask(
        self, control_type: ControlType, prompt: str, view: View, fields: list[AskedField] | None = None
    ) -> Question:
        owner = owner_of(view.screen)
        may_be_stored = control_type in ("need_login", "need_login_details") and not view.observation.no_secrets
        login = login_request(view.screen, fields or [], self._guard) if may_be_stored else None
        self._memory.pending = Pending(
            question=prompt, app=owner.key if owner else "", fields=fields or [], wants=login.wants if login else {}
        )
        if control_type != "need_login_details":
            return Question(control_type, prompt, fields=fields or None, login=login)
        if why := view.observation.no_secrets:
            return Question("need_login", f"{prompt}\n{questions.type_it_yourself(why)}")
        if owner is None:
            return Question("need_login", f"{prompt}\n{questions.UNKNOWN_SITE}")
        about = questions.where_it_is_typed(self.app_name(view))
        return Question(control_type, f"{prompt}\n{about}", fields=fields or None, login=login)

    def ask_if_login_failed(self, tried: set[LoginPart], view: View) -> Question | None:
        """For a job that is stuck where it sent a stored login. Only this question keeps other jobs from trying it."""
        shown = login_fields(self._guard.read(view.safe))
        if tried.isdisjoint(shown):
            return None
        fields = [AskedField(name=part, label=clip(box.label, 100)) for part, box in shown.items()]
        return self.ask("need_login_details", f"{self.app_name(view)} asks for its login again.", view, fields)

    def ask_for_a_new_code(self, field: str, view: View) -> Question:
        prompt = f"{self.app_name(view)} needs a new one-time code: the last expired before it was typed."
        question = self.ask("need_login_details", prompt, view, [AskedField(name=field, label="One-time code")])
        assert self._memory.pending
        self._memory.pending.renews_code = True
        return question

    def ask_to_unlock(self) -> Question:
        self._memory.pending = Pending(question=questions.UNLOCK, is_unlock=True)
        return Question("need_login", questions.UNLOCK)

    def app_name(self, view: View) -> str:
        package, owner = view.screen.app, owner_of(view.screen)
        name = next((app.name for app in self._apps if app.package == package), "") or package or "this app"
        return self._scrubber.text(f"{owner.site} ({name})") if owner and owner.site else name

    def _stop(self, verdict: Verdict, move: Move, view: View) -> Stop:
        return Stop(verdict, move, view, self._guard, self._scrubber, self.app_name(view), self._memory.written)

    def _refuse_if_declined(self, verdict: Verdict, screen: str) -> None:
        for declined in self._memory.declined:
            kinds = declined.kind, verdict.kind
            is_another_route = UNKNOWN_KINDS.intersection(kinds) or is_same_kind(*kinds)
            if declined.kind and is_another_route and (not declined.may_vary or declined.screen == screen):
                raise _refusal(declined)

    def _spot(self, move: Move, view: View) -> str:
        what = move.target.bounds if move.target and isinstance(move.risk, risks.Touches) else move.risk
        return self._seal.fingerprint(repr([what, view.signature]))

    def _fingerprint(self, move: Move, view: View) -> str:
        """Of every argument and all that the screen says. An element counts as what it is, not by its number."""
        target, arguments = move.target, move.action.arguments
        alike = [e.index for e in view.screen.elements if target and e.identity == target.identity]
        place = (target.identity, alike.index(target.index)) if target and target.label else move.at
        arguments.pop("element", None)
        parts = [move.action.name, arguments, place, move.to and (move.at, move.to), view.signature]
        return self._seal.fingerprint(json.dumps(parts))


def _refusal(declined: Declined) -> BadMove:
    return BadMove(f"The person declined this: {declined.what}. Unless they asked for something else, finish.")
