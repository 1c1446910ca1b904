"""Follows a stored login from its typing to the app's answer, for the server's count of wrong tries."""

import re
from dataclasses import dataclass, field

from devices.agent.actions import Move, Type, risks
from devices.agent.guard.meaning import Meaning
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.screen import Element
from devices.agent.secrets.logins import fields_to_fill, login_fields, part_taken_by, password_box
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.scrubbing import Secret
from devices.protocol import MAX_NAME_CHARS, LoginNews, LoginPart
from devices.values import clip

SCREENS_PAST_A_LOGIN = 3  # an error, and a page that it leads to, are fewer

_SIGNING_OUT = re.compile(
    r"(log|sign)[ _-]?(out|off)(?![a-z])|abmelden|ausloggen|d[ée]connect|déconnexion|cerrar sesi[oó]n|terminar sessão"
    r"|\b(sair|esci|uitloggen|afmelden|logga ut|logg ut|log ud|keluar|çıkış yap|выйти|вийти)\b"
    r"|wyloguj|odhlásit|ログアウト|退出登录|登出|로그아웃|تسجيل الخروج",
    re.IGNORECASE,
)
_SAYS_WRONG = re.compile(
    r"incorre[ct]|inv[aá]lid|wrong|not (right|correct|valid|recogni)|(not|n.t) match|falsch|ungültig|errat[ao]|onjuist"
    r"|ongeldig|felaktig|nieprawidłow|nesprávn|hatalı|yanlış|неверн|невірн"
    r"|正しくありません|错误|錯誤|올바르지|غير صحيح",
    re.IGNORECASE,
)


@dataclass
class Trial:
    """What one job has done with the stored passwords and codes that it was given. A PIN counts as a password."""

    owner: str = ""  # the key of the app or site that they were typed into
    unsent: set[LoginPart] = field(default_factory=set)  # given, and perhaps typed
    typed: set[LoginPart] = field(default_factory=set)  # and still in their boxes
    sent: set[LoginPart] = field(default_factory=set)  # and not yet shown to have worked
    _typed_name: str | None = None  # a user name of the job's own
    _typed_a_given_name: bool = False
    _sent_name: str | None = None
    _complaints: set[str] = field(default_factory=set)  # that the form showed before it was sent
    _screens_since: set[str] = field(default_factory=set)  # of its own, in a row, that ask for no login

    def note_step(self, move: Move, secret: Secret | None, before: Meaning, after: Meaning | None) -> LoginNews:
        """`secret` is what the step typed. `after` is the screen that it left, if that could be read."""
        self._note_if_gone(before)
        if self.sent and self._is_at_work(move, before):
            return self._worked()
        if isinstance(move.action, Type) and move.target and part_taken_by(move.target, before) == "identity":
            self._typed_name = move.risk.text if isinstance(move.risk, risks.Types) else None
            self._typed_a_given_name |= secret is not None
        if secret and secret.stored_as in ("password", "code"):
            self.owner = secret.owner
            self.typed.add(secret.stored_as)
        if self.typed and self._may_have_sent(move, before, after):
            self._send(before)
        return self.news(after)

    def news(self, page: Meaning | None) -> LoginNews:
        """What there is to tell the server, now that this screen shows."""
        if page:
            self._note_if_gone(page)
        if self.sent and page and self._is_its_own(page):
            if self._shows_it_worked(page):
                return self._worked()
            if self._shows_it_was_refused(page):
                return LoginNews(unsent=sorted(self.unsent), name=self._sent_name, verdict="refused")
        return LoginNews(unsent=sorted(self.unsent), name=self._sent_name if self.sent else None)

    def forget(self) -> None:
        """For when a person has answered, and so what follows says nothing of the stored login."""
        self.unsent -= self.typed  # they may have sent it
        self.typed, self.sent, self._screens_since = set(), set(), set()

    def _note_if_gone(self, page: Meaning) -> None:
        """A box that has emptied by itself may have been sent by a person."""
        if "password" in self.typed and self._is_its_own(page) and (box := password_box(page)) and not box.value:
            self.unsent -= self.typed
            self.typed = set()

    def _may_have_sent(self, move: Move, before: Meaning, after: Meaning | None) -> bool:
        if "code" in self.typed and "password" not in self.typed:
            return True  # many forms send a code at its last digit
        if not isinstance(move.action, Type):
            return self._is_its_own(before) and may_send_a_form(move)
        box = password_box(after) if after else None
        return may_send_a_form(move) or box is None or not box.value

    def _send(self, form: Meaning) -> None:
        names = [box for box in fields_to_fill(form) if part_taken_by(box, form) == "identity"]
        if names and not any(box.value for box in names):
            self._sent_name = ""
        elif self._typed_name and not self._typed_a_given_name:
            self._sent_name = clip(self._typed_name, MAX_NAME_CHARS)
        else:
            self._sent_name = None
        self._complaints = _complaints(form)
        self.sent |= self.typed
        self.unsent -= self.typed
        self.typed = set()

    def _worked(self) -> LoginNews:
        self.sent, self._screens_since = set(), set()
        return LoginNews(unsent=sorted(self.unsent), name=self._sent_name, verdict="worked")

    def _is_its_own(self, page: Meaning) -> bool:
        owner = owner_of(page.screen)
        return owner is not None and owner.key == self.owner

    def _shows_it_worked(self, page: Meaning) -> bool:
        """The app has gone on to its code, or offers to sign out. What is not understood shows nothing."""
        if _complaints(page):
            return False
        if _asks_for_a_secret(page):
            has_one_box = len(page.fields) == 1 and not page.fields[0].password
            return self.sent == {"password"} and has_one_box and set(login_fields(page)) == {"code"}
        controls = (element for element in _apps_own(page) if element.is_control)
        return any(_SIGNING_OUT.search(name) for control in controls for name in control.names)

    def _shows_it_was_refused(self, page: Meaning) -> bool:
        """The form is back with a new complaint, and has no code or CAPTCHA that could be at fault."""
        purposes = {page.purpose(box) for box in page.fields}
        is_same_form = self.sent == {"password"} and password_box(page) and purposes.isdisjoint(("code", "captcha"))
        return bool(is_same_form and _complaints(page) - self._complaints)

    def _is_at_work(self, move: Move, page: Meaning) -> bool:
        """The job fills in one of the app's ordinary fields, or has worked several of its ordinary screens."""
        if _asks_for_a_secret(page):
            self._screens_since.clear()
            return False
        if not self._is_its_own(page) or move.target is None or move.target.is_address_bar:
            return False
        self._screens_since.add(page.screen.signature)
        fills_in = isinstance(move.action, Type) and page.purpose(move.target) != "identity"
        return fills_in or len(self._screens_since) >= SCREENS_PAST_A_LOGIN


def may_send_a_form(move: Move) -> bool:
    match move.risk:
        case risks.Harmless() | risks.OpensLink() | risks.Swipes(is_scroll=True):
            return False
        case risks.Types(text=text) | risks.SendsKeys(text=text):
            return text is not None and ("\n" in text or "\r" in text)
        case risks.Touches():
            return move.target is None or move.target.role not in ("field", "switch")
    return True


def _asks_for_a_secret(page: Meaning) -> bool:
    return bool(login_fields(page)) or any(page.purpose(box) in (*SECRET_KINDS, "captcha") for box in page.fields)


def _apps_own(page: Meaning) -> list[Element]:
    """In a browser, the page without the browser's own controls."""
    in_page = [element for element in page.content if element.in_web_page]
    return in_page or [e for e in page.content if e.package == page.screen.app and not e.is_address_bar]


def _complaints(page: Meaning) -> set[str]:
    return {name for element in _apps_own(page) for name in element.names if _SAYS_WRONG.search(name)}
