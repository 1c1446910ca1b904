"""A move that waits for a yes: what the person is shown, and what the server is told."""

from dataclasses import replace

from devices.agent.actions import Move, risks
from devices.agent.actions.commit import Commit
from devices.agent.context import Context
from devices.agent.guard import Verdict
from devices.agent.guard.sums import sums_in, without_sums
from devices.agent.guard.understanding import has_unread_text
from devices.agent.guard.written import was_written
from devices.agent.handoffs import questions
from devices.agent.handoffs.recipient import HAS_A_RECIPIENT, drafts, recipient, title
from devices.agent.handoffs.rulebook import control_of
from devices.agent.screen import Bounds
from devices.agent.secrets.owners import owner_of
from devices.agent.view import View
from devices.kinds import MONEY
from devices.protocol import MAX_NAME_CHARS, MAX_SUMS, MAX_TEXT_CHARS, Deed, Guarded
from devices.routines.texts import visible
from devices.values import clip

ONLY_DECLARED = "Only the agent's own word says what this step does."
# Beside any other step, such as a message, a sum on the screen is about something else.
MAY_COST = (*MONEY, "install", "submit", "other", "blind")
NOT_ON_SCREEN = "What it sends is not yet on the screen."


class Stop:
    def __init__(self, verdict: Verdict, move: Move, view: View, context: Context) -> None:
        self._commit = move.action.facts if isinstance(move.action, Commit) else None
        if self._commit:  # its author's word is no guess
            verdict = replace(verdict, only_declared=False)
        self._verdict, self._move, self._view, self._context = verdict, move, view, context
        self._page = context.guard.read(view.safe)
        self._drafts = drafts(self._page)
        self._to = (self._commit and self._commit.recipient) or recipient(self._page, verdict.kind)
        self._action = context.scrubber.text(view.wording(move).to_do)
        self._is_link = isinstance(move.risk, risks.OpensLink)  # the screen has no part in it
        self.deed = Deed(
            kind=verdict.kind,
            app=clip(view.screen.app, MAX_NAME_CHARS),
            what=clip(self._action) if self._is_link else f"{clip(self._action)} in {context.app_name(view)}",
            recipient=clip(self._to, MAX_NAME_CHARS) if self._to and not self._is_link else None,
            sums=[clip(each, MAX_NAME_CHARS) for each in self._sums()[:MAX_SUMS]],
        )

    def _sums(self) -> list[str]:
        if self._commit and self._commit.amount:
            return [self._commit.amount]
        if self._verdict.kind not in MAY_COST:
            return []
        on_screen = [text for e in self._view.safe.content for text in (*e.names, e.value)]
        texts = [self._action] if self._is_link else on_screen
        return list(dict.fromkeys(each for text in texts for each in sums_in(text)))

    def question(self) -> str:
        verdict, view = self._verdict, self._view
        if self._is_link:
            return questions.confirmation(verdict, self._action, None, [], replace(view.safe, elements=()))
        may_send = verdict.kind in (*HAS_A_RECIPIENT, "submit", "blind")  # whoever typed it
        typed = [draft for draft in self._drafts if may_send or was_written(draft.value, self._context.memory.written)]
        return questions.confirmation(
            verdict,
            f"{clip(self._action, 2500)} in {self._context.app_name(view)}",
            self._to,
            typed,
            view.safe,
            self._commit,
            target=view.safe_move(self._move).target,
            ways_out=list(filter(self._page.dismisses, self._page.layout.buttons)),
        )

    @property
    def repeat(self) -> str:
        """A fingerprint that is equal for two stops of which the second would do the first again."""
        whom = self._to or title(self._page)
        if self.deed.kind in MONEY:  # even if the total has changed since
            key = repr([without_sums(self.deed.what), whom])
        elif self.deed.kind in ("send", "post"):
            key = repr([self.deed.what, whom, [draft.value for draft in self._drafts]])
        else:
            key = repr([self.deed.what, self._view.signature])
        return self._context.seal.fingerprint(key)

    @property
    def box(self) -> Bounds | None:
        target, at, screen = self._move.target, self._move.at, self._view.screen
        if target and (at is None or (not target.is_container and target.label)):
            return target.bounds
        reach = min(screen.width, screen.height) // 20
        return Bounds(at[0] - reach, at[1] - reach, at[0] + reach, at[1] + reach) if at else None

    @property
    def marks(self) -> dict[str, Bounds]:
        return self._move.action.marks if isinstance(self._move.action, Commit) else {}

    def guarded(self, only_a_person: str | None) -> Guarded:
        """The stop as the server is told of it. The draft goes along only if an approval in advance may apply."""
        control = control_of(self._move, self._view.safe)
        if self._verdict.by_rule:
            only_a_person = questions.BY_RULE
        elif self._verdict.only_declared:
            only_a_person = ONLY_DECLARED
        elif has_unread_text(self._view.screen):
            only_a_person = questions.TOO_LONG
        elif not isinstance(self._move.risk, risks.Touches | risks.PressesEnter | risks.Swipes):
            only_a_person = only_a_person or NOT_ON_SCREEN
        only_a_person = only_a_person or self._doubt()
        draft = None
        if not only_a_person and len(self._drafts) == 1 and len(self._drafts[0].value) <= MAX_TEXT_CHARS:
            draft = self._drafts[0].value or None
        site = clip(owner.site, MAX_NAME_CHARS) if (owner := owner_of(self._view.screen)) else ""
        return Guarded(
            **dict(self.deed), site=site, commit=self._commit, control=control, draft=draft, only_a_person=only_a_person
        )

    def _doubt(self) -> str | None:
        """Why a commit's facts cannot be relied on. What the guard reads for itself must agree with them."""
        if (commit := self._commit) is None:
            return None
        if commit.doubt:
            return commit.doubt
        told = recipient(self._page, self._verdict.kind)
        if told and commit.recipient and visible(told) != visible(commit.recipient):
            return f"The screen's own recipient is “{clip(told, 100)}”."
        typed = [visible(draft.value) for draft in self._drafts]
        if self._verdict.kind in ("send", "post") and commit.text and typed not in ([], [visible(commit.text)]):
            return "Something else is typed than the text that the routine points at."
        return None
