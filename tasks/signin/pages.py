"""Logging in with a password, and the page on which a user sees their ways in."""

from typing import Any

from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.mfa.base.views import IndexView
from allauth.mfa.recovery_codes.views import ViewRecoveryCodesView
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse

from devices.models import pools_of
from tasks.commandline import server_command
from tasks.signin import sso

_WAS_GOING_TO = "page after setting up a second factor"


class LogIn(LoginView):
    """Not allauth's, whose limit on wrong passwords would let a stranger lock a reviewer out."""

    template_name = "console/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        # The command can hold paths of the server, so strangers see it only until there is a user.
        command = "" if User.objects.exists() else server_command("createuser", "admin", "--admin")
        provider = settings.OIDC_ISSUER and settings.OIDC_NAME
        return super().get_context_data(first_user_command=command, provider=provider, **kwargs)

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        response = super().render_to_response(context, **options)
        sso.allow_leaving_for_the_provider(response)
        return response

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        if self.request.user.is_authenticated:
            auth.logout(self.request)  # allauth asks only a stranger for a second factor
        response: HttpResponse = perform_login(self.request, form.get_user(), redirect_url=self.get_success_url())
        return response


class ChangePassword(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    template_name = "console/password.html"
    success_url = "/"
    success_message = "Your password is changed, and your other browsers are logged out."


class WaysIn(IndexView):  # type: ignore[misc]
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        assert isinstance(request.user, User)
        if page := get_next_redirect_url(request):
            request.session[_WAS_GOING_TO] = page
        response: HttpResponse = super().get(
            request,
            required_by=pools_of(request.user).filter(requires_second_factor=True),
            provider=settings.OIDC_ISSUER and settings.OIDC_NAME,
            is_connected=sso.identities_of(request.user).filter(provider=settings.OIDC_ISSUER).exists(),
        )
        sso.allow_leaving_for_the_provider(response)
        return response


class RecoveryCodes(ViewRecoveryCodesView):  # type: ignore[misc]
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context: dict[str, Any] = super().get_context_data(**kwargs)
        return context | {
            "codes": "\n".join(context["unused_codes"]),
            "next": self.request.session.pop(_WAS_GOING_TO, ""),
        }
