"""The questions that need no yes: for a login, a CAPTCHA, a locked phone, or whatever the planner wants to know."""

from devices.agent.actions import Ask, Move
from devices.agent.context import Context
from devices.agent.guard import Verdict
from devices.agent.handoffs.memory import Pending
from devices.agent.reports import Failure, Outcome, Question
from devices.agent.secrets.logins import login_fields, login_request
from devices.agent.secrets.owners import owner_of
from devices.agent.view import View
from devices.protocol import AskedField, ControlType
from devices.values import clip

UNLOCK = "The phone is locked. Unlock it, then answer “done”."
TYPE_IT_YOURSELF = "Type it on the phone itself, then answer “done”."
UNKNOWN_SITE = "The agent cannot tell which site this is, so type it on the phone yourself, then answer “done”."
SECRET_LABELS = {"password": "Password or PIN", "code": "One-time code", "card": "Card details"}


class Asker:
    """Each method makes a question, and remembers it for the task that gets the answer."""

    def __init__(self, context: Context) -> None:
        self._context, self._memory, self._guard = context, context.memory, context.guard

    def for_the_planner(self, ask: Ask, view: View) -> Question:
        """The planner's own question. Its answer never counts as the guard's approval."""
        control_type = ask.control_type
        wants_secret = ask.fields or self._guard.words.secret_kind(ask.question)
        if control_type in ("message_user", "needs_confirmation") and wants_secret:
            control_type = "need_login_details"  # or the reply would be stored, and shown to the model
        return self._ask(control_type, self._context.scrubber.text(ask.question), view, ask.fields)

    def for_the_guard(self, verdict: Verdict, move: Move, view: View) -> Question:
        """For a move that would enter a secret or solve a CAPTCHA."""
        app, target = self._context.app_name(view), view.safe_move(move).target
        if verdict.control_type == "need_login_details":
            label = clip(target.label if target else "", 100) or SECRET_LABELS[verdict.kind]
            field = AskedField(name=verdict.kind, label=label)
            return self._ask("need_login_details", f"{app} asks for: {label}.", view, [field])
        if verdict.kind == "captcha":
            prompt = f"{app} shows a CAPTCHA. Solve it on the phone and answer “done”, or reply with its text."
        else:
            prompt = f"{app} asks for a PIN or code. Enter it on the phone, then answer “done”."
        return self._ask(verdict.control_type, prompt, view)

    def if_login_failed(self, outcome: Outcome, view: View) -> Question | None:
        """For a job that is stuck where it sent a stored login. Only this question keeps other jobs from trying it."""
        sent = self._context.keyring.trial.sent
        is_vague = isinstance(outcome, Question) and outcome.control_type == "message_user"
        if not (sent and (is_vague or isinstance(outcome, Failure))):
            return None
        shown = login_fields(self._guard.read(view.safe))
        if sent.isdisjoint(shown):
            return None
        fields = [AskedField(name=part, label=clip(box.label, 100)) for part, box in shown.items()]
        prompt = f"{self._context.app_name(view)} asks for its login again."
        return self._ask("need_login_details", prompt, view, fields)

    def for_a_new_code(self, field: str, view: View) -> Question:
        prompt = f"{self._context.app_name(view)} needs a new one-time code: the last expired before it was typed."
        question = self._ask("need_login_details", prompt, view, [AskedField(name=field, label="One-time code")])
        assert self._memory.pending
        self._memory.pending.renews_code = True
        return question

    def to_type_it(self, why: str, view: View) -> Question:
        return self._ask("need_login", f"{why} {TYPE_IT_YOURSELF}", view)

    def to_pass_a_hidden_screen(self, view: View) -> Question:
        app = self._context.app_name(view)
        prompt = f"{app} hides this screen from the agent. Get past it on the phone, then answer “done”."
        return self._ask("need_login", prompt, view)

    def to_unlock(self) -> Question:
        self._memory.pending = Pending(question=UNLOCK, is_unlock=True)
        return Question("need_login", UNLOCK)

    def whether_it_happened(self, move: Move, view: View) -> Question:
        what = self._context.scrubber.text(view.wording(move).to_do)
        prompt = (
            f"The phone did not confirm this step, and it was not repeated: {what}. "
            "Check whether it happened, then say how to go on."
        )
        return self._ask("message_user", prompt, view)

    def _ask(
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
            return Question("need_login", f"{prompt}\n{why} {TYPE_IT_YOURSELF}")
        if owner is None:
            return Question("need_login", f"{prompt}\n{UNKNOWN_SITE}")
        about = f"What you give is typed only into {self._context.app_name(view)}, and the model never sees it."
        return Question(control_type, f"{prompt}\n{about}", fields=fields or None, login=login)
