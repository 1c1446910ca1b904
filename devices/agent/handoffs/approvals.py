"""Asks for a yes, and holds the job to what a person has approved and declined."""

import json
from contextlib import suppress

from devices import consent
from devices.agent.actions import BadAction, BadMove, Move, PhoneAction, parse_action, risks
from devices.agent.actions.commit import Commit
from devices.agent.context import Context
from devices.agent.guard import Verdict
from devices.agent.handoffs.answers import UNNAMED, ParsedAnswer
from devices.agent.handoffs.memory import Declined, Pending, StoppedAction
from devices.agent.handoffs.stops import Stop
from devices.agent.reports import Failure, Question
from devices.agent.screen.listing import quoted
from devices.agent.view import View
from devices.kinds import is_same_kind
from devices.protocol import ControlType, Deed
from devices.values import clip

UNCLEAR_ANSWERS = 3
KEPT_DECLINES = 10
KEPT_DEEDS = 200
KEPT_CHARS = 2000  # of a question or of an action's arguments, in the memo
_SAID = {"approve": "yes", "decline": "no", "by_hand": "did it on the phone"}
UNKNOWN_KINDS = {"blind", "submit", "other"}

YES_OR_NO = "That was not a clear yes or no, so nothing was done. Please answer exactly “yes” or “no”."
STILL_UNDONE = "It still looks undone: the screen has not changed. Do it on the phone, or answer “yes” or “no”."
ALREADY_DONE = "This was already done once in this task."
AFTER_A_NO = "A person has declined an earlier step of this job."
AFTER_NO_CLEAR_ANSWER = "A person's answer to it was neither yes nor no."


class Approvals:
    def __init__(self, context: Context) -> None:
        self._context, self._memory = context, context.memory
        self._guard, self._seal, self._scrubber = context.guard, context.seal, context.scrubber

    # Answers

    def hear(self, asked: ControlType, pending: Pending, answer: ParsedAnswer) -> None:
        """Remember an answer: what the planner is to know of it, and the yes or no that it gives."""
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
            if held:
                declined = Declined(kind=held.kind, what=held.what, screen=held.screen, spot=held.spot)
            else:
                kind = self._guard.words.deed(pending.question) or ""
                declined = Declined(kind=kind, what=clip(pending.question.partition("\n")[0]))
            declined.at_login = subject == consent.LOGIN
            memory.declined = [*memory.declined, declined][-KEPT_DECLINES:]
        elif consent.is_a_yes(asked, answer.kind):
            memory.declined = [no for no in memory.declined if not consent.overturns(subject, no.subject)]
        if answer.kind == "approve" and asked == "needs_confirmation":
            memory.approval = held
        if asked == "message_user" or (asked == "needs_confirmation" and memory.approval is None):
            memory.helped = True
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
        headline, *details = (line for line in asked.split("\n") if line not in (YES_OR_NO, STILL_UNDONE))
        why = STILL_UNDONE if by_hand else YES_OR_NO
        return Question("needs_confirmation", "\n".join([headline, why, *details]), guarded=pending.guarded)

    # Approvals

    def approved_action(self, view: View) -> PhoneAction | None:
        """The action that has a yes, if it would do on this screen just what was approved."""
        if (held := self._memory.approval) is None:
            return None
        with suppress(BadAction, BadMove):
            action = parse_action({"name": held.action, "effect": "none", **held.arguments})
            if isinstance(action, PhoneAction) and self.allows(action.aim(view.screen), view):
                return action
        return None

    def allows(self, move: Move, view: View) -> bool:
        approval = self._memory.approval
        return approval is not None and approval.fingerprint == self._fingerprint(move, view)

    def refuse_if_just_declined(self, move: Move, view: View) -> None:
        """Refuse the very move that was declined, even if its planner no longer declares an effect."""
        for declined in self._memory.declined:
            if declined.spot == self._spot(move, view):
                raise _refusal(declined)

    def waived(self, verdict: Verdict, move: Move, view: View) -> Stop | None:
        """The stop that a "never ask" rule lifts. None if a person should see this step all the same."""
        stop, memory = Stop(verdict, move, view, self._context), self._memory
        if stop.repeat in memory.carried_out or stop.deed.sums or memory.declined or memory.approval:
            return None
        return stop

    def deed_of(self, move: Move, view: View, is_sensitive: bool, waived: Stop | None) -> Deed | None:
        """What goes on record of a move that has been carried out. It uses up the yes that allowed it."""
        if waived:
            what = waived.deed.what
            self._never_repeat(waived.repeat, f"Carried out, so never repeat it: {what}")
            return waived.deed.model_copy(update={"what": f"{what}, unasked by an operator's rule"})
        if not is_sensitive:
            return self._deed_of_save(move, view)
        approval, self._memory.approval = self._memory.approval, None
        if approval is None:
            return None
        self._never_repeat(approval.repeat, f"Carried out with approval, so never repeat it: {approval.what}")
        return approval.deed or Deed(kind=approval.kind, what=approval.what)

    def _never_repeat(self, repeat: str, milestone: str) -> None:
        self._memory.carried_out = [*self._memory.carried_out, repeat][-KEPT_DEEDS:]
        self._memory.add_milestone(milestone)

    def _deed_of_save(self, move: Move, view: View) -> Deed | None:
        """A routine's commit is on record even where it needed no approval."""
        if not isinstance(move.action, Commit):
            return None
        what = f"{clip(self._scrubber.text(view.wording(move).to_do))} in {self._context.app_name(view)}"
        recipient = move.action.facts.recipient
        return Deed(
            kind="save", app=clip(view.screen.app, 200), what=what, recipient=recipient and clip(recipient, 200)
        )

    # Asking

    def ask_for_a_yes(self, verdict: Verdict, move: Move, view: View) -> Question:
        """The question for a move that the guard has stopped. Raises `BadMove` if its like has been declined."""
        screen = self._seal.fingerprint(view.signature)
        self._refuse_if_declined(verdict, screen)
        stop = Stop(verdict, move, view, self._context)
        prompt = stop.question()
        reason = AFTER_A_NO if self._memory.declined else None
        if stop.repeat in self._memory.carried_out:
            prompt, reason = f"{ALREADY_DONE} {prompt}", ALREADY_DONE
        arguments = move.action.arguments
        held = StoppedAction(
            kind=verdict.kind,
            what=stop.deed.what,
            fingerprint=self._fingerprint(move, view),
            screen=screen,
            action=move.action.name,
            arguments=arguments if len(str(arguments)) <= KEPT_CHARS else {},
            deed=stop.deed,
            repeat=stop.repeat,
            spot=self._spot(move, view),
            box=stop.box,
            marks=stop.marks,
        )
        self._memory.approval = None
        self._memory.pending = Pending(
            question=clip(prompt, KEPT_CHARS), held=held, guarded=stop.guarded(AFTER_NO_CLEAR_ANSWER)
        )
        return Question("needs_confirmation", prompt, guarded=stop.guarded(reason))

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
