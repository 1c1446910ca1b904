"""Stored logins. No person sees the request, so the screen alone says who asks, for what, and where it may be typed."""

import re
from collections.abc import Iterable
from typing import Literal

from devices.agent.guard import Guard
from devices.agent.guard.forms import names_and_ids, words_of
from devices.agent.guard.meaning import Meaning
from devices.agent.screen import Element, Screen
from devices.agent.secrets.owners import owner_of
from devices.protocol import NAMES_A_PIN, AskedField, LoginPart, LoginRequest

# Any app can draw an address bar and put "browser" in its name.
BROWSERS = {
    "com.android.chrome", "com.chrome.beta", "com.brave.browser", "com.duckduckgo.mobile.android",
    "com.microsoft.emmx", "com.opera.browser", "com.sec.android.app.sbrowser", "com.vivaldi.browser",
    "org.mozilla.firefox", "org.mozilla.focus",
}  # fmt: skip
SIGNING_IN = re.compile(
    r"(log|sign)[ _-]?(in|on)(?![a-z])|anmeld(en|ung)|einloggen|se connecter|connexion|s'identifier|iniciar sesi[oó]n"
    r"|\b(entrar|acceder|accedi|inloggen|aanmelden|logga in|logg inn|log ind|masuk|giriş( yap)?|войти|вход|увійти)\b"
    r"|zaloguj( się)?|přihlásit( se)?|ログイン|登录|登入|로그인|تسجيل الدخول",
    re.IGNORECASE,
)
SENDING_S = 3  # what a code must have left when it is typed

_BOX_WORDS: dict[Literal["password", "pin"], re.Pattern[str]] = {
    "password": re.compile(r"passwor|passphrase", re.IGNORECASE),
    "pin": NAMES_A_PIN,
}


class CodeExpired(Exception):
    """A stored login's one-time code is too old to type. The argument names the field that it was given for."""


def login_request(screen: Screen, asked: list[AskedField], guard: Guard) -> LoginRequest | None:
    """None unless this is a login screen, and all that is asked for is part of a login."""
    owner, page = owner_of(screen), guard.read(screen)
    shown = login_fields(page)
    if owner is None or (owner.site and owner.app not in BROWSERS) or not shown:
        return None
    wants: dict[str, LoginPart] = {}
    for field in asked:
        kind = page.words.secret_kind(field.name, field.label)
        is_name = "identity" in shown or page.words.mentions("identity", field.name, field.label)
        if kind == "card" or not (kind or is_name):
            return None
        wants[field.name] = kind or "identity"
    for part, box in shown.items():
        if part not in wants.values() and not (asked and box.value):
            wants.setdefault(part, part)
    called = _called(shown["password"]) if "password" in shown else None
    return LoginRequest(app=owner.app, site=owner.login_site, wants=wants, box=called) if wants else None


def _called(box: Element) -> Literal["password", "pin"] | None:
    """What a password box says that it takes, if it says one thing."""
    words = " ".join(words_of(box))
    said = [kind for kind, pattern in _BOX_WORDS.items() if pattern.search(words)]
    return said[0] if len(said) == 1 else None


def login_fields(page: Meaning) -> dict[LoginPart, Element]:
    return {part: field for field in fields_to_fill(page) if (part := part_taken_by(field, page))}


def password_box(page: Meaning) -> Element | None:
    return login_fields(page).get("password")


def fields_to_fill(page: Meaning) -> list[Element]:
    """Without those that only show something, or lie behind a dialog. An empty box may be read-only until tapped."""
    fields = [field for field in page.fields if field.enabled and not (field.read_only and field.value)]
    return [field for field in fields if field.is_pop_up] or fields


def part_taken_by(field: Element, page: Meaning) -> LoginPart | None:
    """Stricter than the guard's reading, by which a stranger's "Enter your password" over a box can make it one."""
    if field.package != page.screen.app:
        return None
    purpose = page.purpose(field)
    says_so = field.password or page.words.secret_kind(*names_and_ids(field))
    if purpose in ("password", "code") and says_so:
        return "password" if purpose == "password" else "code"
    if _may_be_a_message_box(field, page):
        return None
    if purpose == "code":
        return "code"
    beside_a_password = any(other.password for other in page.fields)
    if (purpose in ("identity", None) and beside_a_password) or (purpose == "identity" and _is_first_step(page)):
        return "identity"
    return None


def _may_be_a_message_box(field: Element, page: Meaning) -> bool:
    beside = (button for button in page.layout.buttons if button.bounds.level_with(field.bounds))
    return any(not button.names or page.deed(button) for button in beside)


def is_at_a_login_address(screen: Screen) -> bool:
    return any(SIGNING_IN.search(each.value.partition("?")[0]) for each in screen.content if each.is_address_bar)


def links_to_a_login(elements: Iterable[Element]) -> list[Element]:
    """Those that say "Sign in", or that and the app's name."""
    links = (each for each in elements if each.role == "button" and not each.covered)
    return [each for each in links if SIGNING_IN.match(each.label) and len(each.label.split()) <= 4]


def _is_first_step(page: Meaning) -> bool:
    """Of a login that asks for the name first. An address that a form asks for may be anyone's."""
    words = (word for element in page.screen.content for word in (*element.names, *element.ids))
    says_so = any(map(SIGNING_IN.search, words)) or is_at_a_login_address(page.screen)
    return len(fields_to_fill(page)) == 1 and says_so
