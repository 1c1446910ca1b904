"""How django-allauth logs people in here, and keeps their second factors."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY
from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from tasks import sealing
from tasks.signin import lockout, proof

# By the name of allauth's own template. Those that are not here go unsaid.
_MESSAGES = {
    "totp_activated": "Your authenticator app is set up.",
    "totp_deactivated": "Your authenticator app is removed.",
    "webauthn_added": "The passkey is added.",
    "webauthn_removed": "The passkey is removed.",
    "account_connected": "Single sign-on now logs you in to this account.",
    "account_connected_other": "That identity already logs in to another account here, so nothing was changed.",
}


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | dict.fromkeys(
        ("too_many_login_attempts", "rate_limited"), "There were five wrong codes. Wait 15 minutes, then try again."
    )

    def login(self, request: HttpRequest, user: User) -> None:
        """Every login ends here, after its second factor if the user has one."""
        request.session.clear_expired()  # logins pile up only here, so this needs no schedule
        auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
        proof.note(request, user, "logged in")

    def post_login(self, request: HttpRequest, user: User, **details: Any) -> HttpResponse:
        response: HttpResponse = super().post_login(request, user, **details)
        lockout.remember_browser(response, user)
        return response

    def respond_user_inactive(self, request: HttpRequest, user: User) -> HttpResponse:
        messages.error(request, "Your account here is inactive. Ask an admin of this server.")
        return redirect("console:login")

    def is_safe_url(self, url: str) -> bool:
        """allauth would also lead to the other hosts at which this server answers, on any port."""
        return url_has_allowed_host_and_scheme(url, allowed_hosts=None)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **details: Any
    ) -> None:
        name = (message_template or "").rpartition("/")[2].removesuffix(".txt")
        if words := details.get("message") or _MESSAGES.get(name):
            messages.add_message(request, level, words)


class SecondFactors(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {"incorrect_code": "That is wrong, or has been used already."}

    def encrypt(self, text: str) -> str:
        return sealing.seal(text).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return str(sealing.unseal(encrypted_text.encode()))

    def generate_authenticator_name(self, user: User, type: str) -> str:  # noqa: A002
        return "Passkey"


class AuthenticatorForm(ActivateTOTPForm):  # type: ignore[misc]
    """Its seed waits in the session sealed, since sessions go into backups, and outlasts a reload of the page."""

    PENDING = "authenticator seed"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        session, seals = context.request.session, SecondFactors()
        new = seals.encrypt(session.pop(SECRET_SESSION_KEY))
        self.secret = seals.decrypt(session.setdefault(self.PENDING, new))
        self.fields["code"].label = "The code that the app shows"
        self.fields["code"].widget.attrs |= {"placeholder": "", "inputmode": "numeric"}

    def clean_code(self) -> str:
        code: str = super().clean_code()
        del context.request.session[self.PENDING]
        return code
